/// The attempt that a command has in flight: its timeout, and what has happened to it so far.
struct RunningAttempt {
  /// How long an interrupted attempt has to say whether it was sent.
  private static let interruptGrace: Double = 1
  /// After a suspension, how long an attempt has at least to read what arrived during it.
  private static let catchUpTime: Double = 0.5
  /// The slowest movement that keeps an attempt alive. Each byte earns the time that it takes at this rate.
  private static let slowestBytesPerSecond: Double = 1000
  /// An attempt that has moved nothing for this long counts as stalled. Few working endpoints think for longer.
  private static let stallTime: Double = 5
  /// Movement in this last part of its timeout counts as recent. Replies that share a slow link move in turns.
  private static let recentShareOfTimeout: Double = 0.5

  let startedAt: Instant
  let startedAtInWorld: WorldInstant
  let isProbe: Bool
  private let timeout: Double

  private(set) var interruption: Interruption?
  /// Once this is set, a write counts as possibly sent.
  var isOnWire: Bool = false
  private(set) var wasSuspended: Bool = false
  var sawNetworkChange: Bool = false
  private(set) var isStalled: Bool = false
  /// Whether it is a live connection that has opened. Its stage watches it from then on, so it has no timers here.
  private(set) var isOpenConnection: Bool = false

  private var timesOutAt: Instant
  private var stallsAt: Instant
  private var lastMovedAt: Instant = -.infinity
  /// The first movement may be only the request's own headers.
  private var hasMovedTwice: Bool = false

  init(timeout: Double, isProbe: Bool, at time: Moment) {
    self.timeout = timeout
    self.isProbe = isProbe
    startedAt = time.running
    startedAtInWorld = time.world
    timesOutAt = time.running + timeout
    stallsAt = isProbe ? .infinity : time.running + Self.stallTime
  }

  var nextWake: Instant { min(timesOutAt, stallsAt) }

  func hasTimedOut(at now: Instant) -> Bool { timesOutAt <= now }

  /// Whether bytes were still crossing lately. If it timed out, it was then too slow, and not dead.
  func wasMoving(at now: Instant) -> Bool {
    hasMovedTwice && now - lastMovedAt <= timeout * Self.recentShareOfTimeout + Self.interruptGrace
  }

  /// The part of its timeout that it has used.
  func shareOfTimeout(at now: Instant) -> Double { (now - startedAt) / timeout }

  mutating func stall() {
    isStalled = true
    stallsAt = .infinity
  }

  /// Bytes earn time, but never more than a whole timeout from now, so that a fast start buys no long stall.
  mutating func moved(bytes: Int, earnsTime: Bool, at now: Instant) {
    hasMovedTwice = lastMovedAt.isFinite
    lastMovedAt = now
    showLife(nextStall: now + Self.stallTime)
    guard earnsTime else { return }
    let earned = Double(bytes) / Self.slowestBytesPerSecond
    timesOutAt = max(timesOutAt, min(timesOutAt + earned, now + timeout))
  }

  /// A streamed transfer is alive. Signs of that are sparse, so the timeout allows for the gap between two.
  mutating func progressed(at now: Instant) {
    let gap = timeout / TransferMonitor.signsPerTimeout
    timesOutAt = now + timeout + gap
    showLife(nextStall: now + Self.stallTime + gap)
  }

  /// It waits for something other than its server, such as a slow reader.
  mutating func stopTimeout() {
    timesOutAt = .infinity
    showLife(nextStall: .infinity)
  }

  mutating func connectionOpened() {
    isOpenConnection = true
    stopTimeout()
  }

  mutating func interrupt(_ reason: Interruption, at now: Instant) {
    interruption = reason
    timesOutAt = now + Self.interruptGrace
    stallsAt = .infinity
  }

  /// The process runs again, and a reply may be waiting unread. Past its deadline, it gets only the time to read that.
  mutating func resumed(isPastDeadline: Bool, at now: Instant) {
    wasSuspended = true
    let caughtUp = now + Self.catchUpTime
    timesOutAt = isPastDeadline ? caughtUp : max(timesOutAt, caughtUp)
  }

  private mutating func showLife(nextStall: Instant) {
    isStalled = false
    stallsAt = isProbe ? .infinity : nextStall
  }
}
