import Foundation

/// The bytes of a reply to `GET /events`. Each connection iterates it on its own thread, which blocks between events.
///
/// `@unchecked Sendable`: `condition` guards `count`.
final class ChangeFeed: Sequence, @unchecked Sendable {
  /// Seconds between the comments that keep a quiet connection from counting as silent.
  private static let heartbeat: TimeInterval = 15

  private let condition: NSCondition = NSCondition()
  private var count: Int = 0

  func announce() {
    condition.withLock {
      count += 1
      condition.broadcast()
    }
  }

  func makeIterator() -> AnyIterator<Data> {
    var head: String? = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
    var sent = condition.withLock { count }
    return AnyIterator { Data((head.take() ?? self.nextPiece(after: &sent)).utf8) }
  }

  private func nextPiece(after sent: inout Int) -> String {
    condition.withLock {
      if count == sent { _ = condition.wait(until: Date() + Self.heartbeat) }
      defer { sent = count }
      return count == sent ? ":\n" : "event: changed\ndata:\n\n"
    }
  }
}
