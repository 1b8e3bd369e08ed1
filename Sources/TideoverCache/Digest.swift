import Foundation

#if os(Linux)
internal import CCrypto
#else
internal import CryptoKit
#endif

extension Data {
  var sha256: Data {
    #if os(Linux)
    var digest = [UInt8](repeating: 0, count: 32)
    withUnsafeBytes { _ = SHA256($0.bindMemory(to: UInt8.self).baseAddress, $0.count, &digest) }
    return Data(digest)
    #else
    return Data(SHA256.hash(data: self))
    #endif
  }

  /// Names a list of values without revealing them. No header or URL can hold the separators.
  init(digestOf parts: [String?]) { self = Data(parts.map { $0 ?? "\0" }.joined(separator: "\n").utf8).sha256 }
}
