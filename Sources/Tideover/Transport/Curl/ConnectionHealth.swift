/// Tells a dead path from a slow server, by what TCP knows. It does no I/O, and all its times are in seconds.
///
/// A server's kernel acknowledges bytes and answers keep-alive probes however long the server itself thinks. So only
/// their absence counts. It is still no proof: a probe that waits behind an upload on a slow link looks the same.
struct ConnectionHealth {
  /// What the kernel says about a connection.
  struct Reading {
    /// Since the last packet from the peer. It does not count the device's sleep.
    var quietTime: Double
    var unansweredProbes: Int = 0
    var retransmissions: Int = 0
    /// How long an answer may take, going by the round trips so far.
    var answerTime: Double = 0
    var acknowledgedBytes: Int = 0
    var receivedBytes: Int = 0
  }

  /// The shortest that Linux allows.
  static let probeInterval: Double = 1
  /// One packet can be lost on a path that works.
  private static let missesForSilence: Int = 2
  /// However quick a path has been, a radio can take this long to wake.
  private static let minAnswerTime: Double = 0.3
  /// How long a sign of life vouches for a connection. It is over the probe interval, so that a busy one always has one.
  private static let trustTime: Double = 2
  /// The kernel counts time in steps of up to this size.
  private static let kernelTick: Double = 0.01

  private(set) var lastHeardAt: Double
  /// Since when something has been expected from the peer. Nil while the connection is idle.
  private var expectingSince: Double?
  /// How long to wait for an acknowledgement before missing it.
  private(set) var answerTime: Double = minAnswerTime
  /// Whether an acknowledgement is late.
  private(set) var isOverdue: Bool = false
  /// Whether the path seems dead.
  private(set) var isSilent: Bool = false

  init(connectedAt now: Double) { lastHeardAt = now }

  /// Whether a write that cannot be repeated may be put on it.
  func isTrusted(at now: Double) -> Bool { !isOverdue && now - lastHeardAt < Self.trustTime }

  mutating func expectAnswer(at now: Double) { expectingSince = expectingSince ?? now }

  mutating func expectNothing() { expectingSince = nil }

  /// A reply has come.
  mutating func heard(at now: Double) {
    lastHeardAt = now
    isOverdue = false
    isSilent = false
  }

  mutating func observe(_ reading: Reading, at now: Double) {
    let expectingTime = now - (expectingSince ?? now)
    // An older packet may look recent only because the device has slept since.
    if reading.quietTime <= expectingTime + Self.kernelTick { lastHeardAt = max(lastHeardAt, now - reading.quietTime) }
    answerTime = max(reading.answerTime, Self.minAnswerTime)

    let waited = min(reading.quietTime, expectingTime)
    let hasMissedProbe = reading.unansweredProbes > 0 && waited >= Self.probeInterval + answerTime
    isOverdue = reading.retransmissions > 0 || hasMissedProbe
    let misses = max(reading.unansweredProbes, reading.retransmissions)
    let longestWait = Double(Self.missesForSilence) * Self.probeInterval + answerTime
    isSilent = misses >= Self.missesForSilence && waited >= longestWait
  }
}
