/// Seconds during which the process could run. Timeouts, grace periods, backoff and bounded waits are counted in these.
typealias Instant = Double

/// Seconds as the world sees them, sleep and suspension included. Deadlines and key lifetimes are counted in these.
typealias WorldInstant = Double

/// One reading of the clock, in both kinds of time.
struct Moment: Sendable {
  private(set) var world: WorldInstant
  /// How much of `world` has passed while the process could not run. It never shrinks.
  private(set) var suspended: Double
  /// The difference. It is stored so that rounding cannot make it run backwards.
  private(set) var running: Instant

  init(world: WorldInstant, suspended: Double = 0) {
    self.world = world
    self.suspended = suspended
    running = world - suspended
  }

  /// Moves on to a later reading. Returns the length of the suspension in between, if there was one.
  @discardableResult
  mutating func advance(to reading: Moment) -> Double? {
    let gap = reading.suspended - suspended
    world = max(world, reading.world)
    suspended = max(suspended, reading.suspended)
    running = max(running, world - suspended)
    return gap > 0 ? gap : nil
  }

  /// When a running time comes, unless the process is suspended again. It is never rounded to before that time.
  func worldTime(of time: Instant) -> WorldInstant { suspended == 0 ? time : (time + suspended).nextUp }
}
