import Foundation

#if os(Linux)
internal import CCrypto
#else
internal import CryptoKit
#endif

extension Data {
  /// The SHA-256 hash of the bytes, from OpenSSL or CryptoKit.
  package var sha256: Data {
    #if os(Linux)
    var digest = [UInt8](repeating: 0, count: 32)
    withUnsafeBytes { tide_sha256($0.baseAddress, $0.count, &digest) }
    return Data(digest)
    #else
    return Data(SHA256.hash(data: self))
    #endif
  }
}
