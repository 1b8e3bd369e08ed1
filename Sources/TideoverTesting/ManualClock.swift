import Foundation
import Tideover
import TideoverSupport

/// A clock that moves only when told to.
public final class ManualClock: RecoveryClock {
  private struct Alarm {
    let id: Int
    let time: Duration
    let ring: @Sendable () -> Void
  }

  private struct State {
    var now: Duration = .zero
    var suspended: Duration = .zero
    var alarms: [Alarm] = []
    var lastID: Int = 0

    mutating func takeAlarm(_ id: Int) -> Alarm? { alarms.firstIndex { $0.id == id }.map { alarms.remove(at: $0) } }
  }

  package let tracker: WorkTracker = .counting()

  private let start: Date
  private let resumptions: Broadcast<Void> = Broadcast()
  private let state: Locked<State> = Locked(State())

  /// Makes a clock whose calendar time begins at `date`.
  public init(date: Date = Date(timeIntervalSince1970: 1_800_000_000)) { start = date }

  /// How far the clock has been advanced.
  public var now: Duration { state.withLock { $0.now } }

  /// The calendar time.
  public var date: Date { start + now.seconds }

  /// Calls `alarm` during the `advance` that reaches `time`.
  public func schedule(at time: Duration, _ alarm: @escaping @Sendable () -> Void) -> Registration {
    let id = state.withLock { state in
      state.lastID += 1
      state.alarms.append(Alarm(id: state.lastID, time: time, ring: alarm))
      return state.lastID
    }
    // The alarm is returned, so that what it holds is released outside the lock.
    return Registration { [state] in _ = state.withLock { $0.takeAlarm(id) } }
  }

  /// Moves the time forward, ringing the alarms on the way in order.
  public func advance(by duration: Duration) {
    let end = now + duration
    while step(toward: end) {}
  }

  /// Lets time pass while the app cannot run, as when it is in the background or the device is asleep.
  ///
  /// Deadlines, expiry and key lifetimes move on. Timeouts, grace periods and bounded waits do not. The alarms that
  /// came due meanwhile ring late, at the end.
  public func suspend(for duration: Duration) {
    state.withLock { state in
      state.now += max(duration, .zero)
      state.suspended += max(duration, .zero)
    }
    resumptions.send(())
    advance(by: .zero)
  }

  /// Moves to the next alarm and rings it. If none is due by `end`, moves there and returns false.
  func step(toward end: Duration) -> Bool {
    let alarm = state.withLock { state in
      let next = state.alarms.filter { $0.time <= end }.min { ($0.time, $0.id) < ($1.time, $1.id) }
      state.alarms.removeAll { $0.id == next?.id }
      state.now = max(state.now, next?.time ?? end)
      return next
    }
    alarm?.ring()
    return alarm != nil
  }
}

extension ManualClock: TestClock {
  package var reading: (now: Duration, suspended: Duration) { state.withLock { ($0.now, $0.suspended) } }

  package func observeResumptions(_ handler: @escaping @Sendable () -> Void) -> Registration {
    resumptions.observe(handler)
  }
}
