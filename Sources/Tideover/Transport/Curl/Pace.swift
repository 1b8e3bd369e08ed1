/// Decides whether the transport's thread should stay awake for a moment when it has nothing to do.
///
/// Waking a thread can take longer than a whole request to a server nearby. So while lone requests start and end
/// within a fraction of a millisecond of each other, it waits that long for the next step. One longer gap ends that,
/// as any real network's do, and so does a second request in flight, which needs the core.
struct Pace {
  /// In nanoseconds, like all times here.
  static let shortGap: UInt64 = 250_000
  private static let shortGapsNeeded: Int = 4

  private var lastStep: UInt64 = 0
  private var shortGaps: Int = 0

  /// Notes that a request has started or ended, and whether it is the only one.
  mutating func step(at now: UInt64, isAlone: Bool) {
    shortGaps = isAlone && now &- lastStep < Self.shortGap ? min(shortGaps + 1, Self.shortGapsNeeded) : 0
    lastStep = now
  }

  func staysAwake(at now: UInt64) -> Bool { shortGaps == Self.shortGapsNeeded && now &- lastStep < Self.shortGap }
}
