/// Finds out, afterwards, that the process could not run for a while.
///
/// No clock stops when an app is suspended, and an extension or a stopped process gets no notice. So while it matters,
/// the engine wakes once a second, and a wake that comes much too late gives the suspension away. All the time since
/// the last event is then counted as suspended, which errs on the side of waiting up to a second longer.
struct SuspensionDetector {
  /// The longest time between wakes. A shorter suspension can go unnoticed.
  static let heartbeat: Double = 1
  /// How late an alarm may be on a busy device that is still running.
  static let tolerance: Double = 0.5

  private var lastEventAt: WorldInstant = -.infinity
  private var suspended: Double = 0
  /// The next event is sure to come by then, if the process runs.
  private var nextEventBy: WorldInstant = .infinity

  /// Takes the time of an event, and returns it with the suspensions so far.
  mutating func observe(_ time: WorldInstant) -> Moment {
    if time > nextEventBy + Self.tolerance {
      suspended += time - lastEventAt
      nextEventBy = .infinity
    }
    lastEventAt = max(lastEventAt, time)
    return Moment(world: lastEventAt, suspended: suspended)
  }

  /// Returns when to wake next, given when the scheduler wants to and whether a suspension would matter to it.
  mutating func plan(wake: WorldInstant, isWatching: Bool) -> WorldInstant {
    nextEventBy = isWatching ? min(wake, lastEventAt + Self.heartbeat) : .infinity
    return min(wake, nextEventBy)
  }
}
