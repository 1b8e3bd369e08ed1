import Tideover

/// The number in a WebSocket's close frame, which says why it was closed. Those from 4000 to 4999 are an app's own.
public struct CloseCode: RawRepresentable, Sendable, Hashable, ExpressibleByIntegerLiteral {
  /// The number, as on the wire.
  public let rawValue: Int

  /// Makes a code from its number.
  public init(rawValue: Int) { self.rawValue = rawValue }

  /// Makes a code from its number, such as `4401`.
  public init(integerLiteral value: Int) { rawValue = value }

  /// 1000: the conversation is over.
  public static let normal: CloseCode = 1000
  /// 1001: the server is going down, or the client is leaving.
  public static let goingAway: CloseCode = 1001
  /// 1002: the other side has broken the protocol.
  public static let protocolError: CloseCode = 1002
  /// 1005: the close frame had no code. It cannot be sent.
  public static let missing: CloseCode = 1005
  /// 1008: the other side has done something that is not allowed.
  public static let policyViolation: CloseCode = 1008
  /// 1013: the server is overloaded.
  public static let tryAgainLater: CloseCode = 1013

  /// Whether it may stand in a close frame.
  var isValid: Bool { [1000...1003, 1007...1014, 3000...4999].contains { $0.contains(rawValue) } }
}

/// What a ``WebSocket`` does when the server closes it with some code.
public struct CloseAction: Sendable, Hashable {
  enum Step: Hashable {
    case reconnect
    case finish
    case fail
    case recover(IncidentKind)
  }

  let step: Step

  /// Opens a new connection, after the ordinary backoff.
  public static let reconnect: CloseAction = CloseAction(step: .reconnect)
  /// Ends the reader's loop with no error.
  public static let finish: CloseAction = CloseAction(step: .finish)
  /// Ends it with an `application` failure, whose `applicationError` holds the code and the reason.
  public static let fail: CloseAction = CloseAction(step: .fail)

  /// Treats the close as a cause of trouble: `auth` as a 401, `server` as a 503, and `offline` as a 511.
  public static func recover(_ kind: IncidentKind) -> CloseAction { CloseAction(step: .recover(kind)) }
}
