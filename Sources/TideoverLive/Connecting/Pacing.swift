import Tideover

/// Decides how long to wait between one connection and the next.
struct Pacing {
  /// What the server's part in a connection says about the next one.
  struct Hints {
    /// The time that the server has asked for.
    var retry: Duration = .zero
    /// Whether the connection has brought something that the next one will not repeat.
    var madeProgress: Bool = false
  }

  /// A link that breaks often but still carries events is kept busy, at up to three connections a second.
  private static let maxDelayAfterProgress: Duration = .milliseconds(500)

  private let recovery: RecoveryCenter
  private var shortConnections: Int = 0

  init(recovery: RecoveryCenter) { self.recovery = recovery }

  /// `duration` is how long the connection was open.
  mutating func delay(after ending: Ending, lasting duration: Duration, _ hints: Hints) -> Duration {
    // Starting afresh only after the longest backoff keeps a server that closes a little later from being hammered too.
    if duration >= recovery.policy.maxProbeInterval { shortConnections = 0 }
    if case .outdated = ending { return .zero }
    shortConnections += 1
    let cap = hints.madeProgress ? min(Self.maxDelayAfterProgress, recovery.policy.maxProbeInterval) : nil
    let backoff = recovery.delay(after: shortConnections, cap: cap)
    if case .silent = ending { return backoff }
    return hints.retry + backoff
  }
}
