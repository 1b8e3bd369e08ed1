/// Seconds during which the process could run. Timeouts, grace periods, backoff and bounded waits are counted in these.
typealias Instant = Double

/// Seconds as the world sees them, sleep and suspension included. Deadlines and key lifetimes are counted in these.
typealias WorldInstant = Double

/// One reading of the clock, in both kinds of time.
struct Moment: Sendable {
  var world: WorldInstant
  /// How much of `world` has passed while the process could not run. It never shrinks.
  var suspended: Double = 0

  var running: Instant { world - suspended }

  /// When a running time comes, unless the process is suspended again. It is never rounded to before that time.
  func worldTime(of time: Instant) -> WorldInstant { suspended == 0 ? time : (time + suspended).nextUp }
}

/// A record that the scheduler can wake at a time. All share one heap, and so one real timer.
class Timed {
  enum TimerSlot: HeapSlot {
    static func index(of element: Timed) -> Int { element.timerIndex }
    static func move(_ element: Timed, to index: Int) { element.timerIndex = index }
  }

  private final var timerIndex: Int = -1
}
