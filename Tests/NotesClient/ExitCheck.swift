import Foundation
import Tideover

/// Makes a request and exits, with 1 if OpenSSL has been shut down by the time that the last exit handler runs.
func exitAfterRequest(to url: String) async throws -> Never {
  // Handlers run in reverse, so this one comes after any that OpenSSL adds.
  atexit {
    typealias Initialise = @convention(c) (UInt64, UnsafeRawPointer?) -> Int32
    let function = dlsym(nil, "OPENSSL_init_crypto").map { unsafeBitCast($0, to: Initialise.self) }
    if function?(0, nil) != 1 { _exit(1) }
  }
  try await CommandQueue().run(Request<Void>.get(url))
  exit(0)
}
