#if os(Linux)
import CBenchmarks
import Foundation
import TestSupport
import Tideover
import TideoverSupport

/// The C client, with its connections kept between turns as the others' are.
///
/// `@unchecked Sendable`: turns never overlap.
final class CClient: @unchecked Sendable {
  private let peer: OpaquePointer?

  init(width: Int, authority: URL? = nil, headers: [String], body: String? = nil) {
    peer = peer_new(Int32(width), authority?.path, headers.joined(separator: "\n"), body)
  }

  deinit { peer_free(peer) }

  /// Returns the seconds that each request took.
  @discardableResult
  func run(_ url: String, count: Int, variants: Int = 0, size: Int) async throws -> [Double] {
    try await onBlockingThread { [self] in
      var seconds = [Double](repeating: 0, count: count)
      let good = peer_run(peer, url, Int32(count), Int32(variants), size, &seconds)
      guard good == count else { throw TestFailure("the C client got \(good) good replies of \(count)") }
      return seconds
    }
  }
}
#endif
