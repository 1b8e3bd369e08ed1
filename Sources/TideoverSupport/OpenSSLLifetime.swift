#if os(Linux)
import Glibc

/// Keeps OpenSSL usable until the process has really ended.
///
/// By default OpenSSL frees its global state in an exit handler. Our threads may still be in a handshake or a hash at
/// that moment, and would crash a program that was ending normally.
package enum OpenSSLLifetime {
  /// The value of `OPENSSL_INIT_NO_ATEXIT`, the option that tells OpenSSL to register no exit handler.
  private static let noExitHandler: UInt64 = 0x0008_0000

  /// The function is looked up by name, so that the core needs no OpenSSL headers and works with any build of libcurl.
  private static let once: Void = {
    typealias Initialise = @convention(c) (UInt64, UnsafeRawPointer?) -> Int32
    guard let function = dlsym(nil, "OPENSSL_init_crypto") else { return }
    _ = unsafeBitCast(function, to: Initialise.self)(noExitHandler, nil)
  }()

  /// Call this before any use of OpenSSL. It has no effect if other code in the process has used OpenSSL first.
  package static func extend() { once }
}
#endif
