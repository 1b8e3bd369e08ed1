#if os(Linux)
internal import CCrypto
import Foundation
import TideoverSupport

/// Makes ES256 signatures with OpenSSL.
///
/// `@unchecked Sendable`: the key is never changed, and OpenSSL lets threads share such a key.
final class Signer: @unchecked Sendable {
  private let key: OpaquePointer

  init?(pem: String) {
    OpenSSLLifetime.extend()
    // What is left in this thread's error queue would be taken for a later TLS error.
    defer { ERR_clear_error() }
    let found = pem.withCString { text in
      let source = BIO_new_mem_buf(text, -1)
      defer { BIO_free(source) }
      // Without a callback, an encrypted key would make OpenSSL prompt on the terminal.
      return PEM_read_bio_PrivateKey(source, nil, { _, _, _, _ in -1 }, nil)
    }
    guard let found else { return nil }
    key = found
    var curve = [CChar](repeating: 0, count: 64)
    guard EVP_PKEY_get_group_name(key, &curve, curve.count, nil) == 1, strcmp(curve, "prime256v1") == 0 else {
      return nil
    }
  }

  deinit { EVP_PKEY_free(key) }

  /// The two numbers of the signature, 32 bytes each, where OpenSSL gives DER.
  func sign(_ message: Data) -> Data? {
    let context = EVP_MD_CTX_new()
    defer { EVP_MD_CTX_free(context) }
    var der = [UInt8](repeating: 0, count: 80)
    var length = der.count
    guard EVP_DigestSignInit(context, nil, EVP_sha256(), nil, key) == 1,
      EVP_DigestSign(context, &der, &length, [UInt8](message), message.count) == 1
    else { return nil }
    let signature = der.withUnsafeBufferPointer { der in
      var start = der.baseAddress
      return d2i_ECDSA_SIG(nil, &start, length)
    }
    guard let signature else { return nil }
    defer { ECDSA_SIG_free(signature) }
    var raw = Data()
    for number in [ECDSA_SIG_get0_r(signature), ECDSA_SIG_get0_s(signature)] {
      var bytes = [UInt8](repeating: 0, count: 32)
      guard BN_bn2binpad(number, &bytes, 32) == 32 else { return nil }
      raw += bytes
    }
    return raw
  }
}
#endif
