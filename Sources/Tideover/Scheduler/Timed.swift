/// Seconds on the scheduler's clock.
typealias Instant = Double

/// A record that the scheduler can wake at a time. All share one heap, and so one real timer.
class Timed {
  enum TimerSlot: HeapSlot {
    static func index(of element: Timed) -> Int { element.timerIndex }
    static func move(_ element: Timed, to index: Int) { element.timerIndex = index }
  }

  private final var timerIndex: Int = -1
}
