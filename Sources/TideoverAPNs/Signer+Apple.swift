#if canImport(CryptoKit)
import CryptoKit
import Foundation

/// Makes ES256 signatures with CryptoKit.
///
/// `@unchecked Sendable`: the key is a value that is never changed.
struct Signer: @unchecked Sendable {
  private let key: P256.Signing.PrivateKey

  init?(pem: String) {
    guard let key = try? P256.Signing.PrivateKey(pemRepresentation: pem) else { return nil }
    self.key = key
  }

  func sign(_ message: Data) -> Data? { try? key.signature(for: message).rawRepresentation }
}
#endif
