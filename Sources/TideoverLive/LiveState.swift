import Tideover

/// Where a live connection stands, as for a line under a chat's title.
public struct LiveState: Sendable, Hashable, CustomStringConvertible {
  /// The state in a few English words, for a log.
  public let description: String
  /// What it waits for, or nil if it is not waiting.
  public private(set) var waitReason: CommandWait.Reason?

  /// A request to open the connection is on its way.
  public static let connecting: LiveState = LiveState(description: "connecting")
  /// The server has accepted the connection, so messages can be received and, on a WebSocket, sent.
  public static let open: LiveState = LiveState(description: "open")
  /// It has ended, and will not connect again.
  public static let closed: LiveState = LiveState(description: "closed")

  /// It is not connected, and goes on by itself when the cause has passed.
  public static func waiting(for reason: CommandWait.Reason) -> LiveState {
    LiveState(description: "waiting for \(reason)", waitReason: reason)
  }
}
