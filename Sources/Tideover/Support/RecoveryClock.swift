import Foundation

/// The time source for timeouts, deadlines and backoff, which tests replace with a manual one.
public protocol RecoveryClock: Sendable {
  /// The time since some fixed moment, which never runs backwards.
  var now: Duration { get }

  /// The calendar time.
  var date: Date { get }

  /// Calls `alarm` once when ``now`` reaches `time`, and never from inside this call.
  func schedule(at time: Duration, _ alarm: @escaping @Sendable () -> Void) -> Registration
}

struct SystemClock: RecoveryClock {
  /// `@unchecked Sendable`: dispatch sources are thread-safe.
  private struct Timer: @unchecked Sendable {
    let source: any DispatchSourceTimer
  }

  private static let queue: DispatchQueue = DispatchQueue(label: "tideover.clock")

  /// The same as `now`, without the cost of 128-bit division.
  static var seconds: Double { Double(DispatchTime.now().uptimeNanoseconds) / 1e9 }

  var now: Duration { .nanoseconds(DispatchTime.now().uptimeNanoseconds) }
  var date: Date { Date() }

  func schedule(at time: Duration, _ alarm: @escaping @Sendable () -> Void) -> Registration {
    let timer = Timer(source: DispatchSource.makeTimerSource(queue: Self.queue))
    timer.source.setEventHandler(handler: alarm)
    timer.source.schedule(deadline: .now() + max(0, (time - now).seconds), leeway: .milliseconds(1))
    timer.source.resume()
    return Registration { timer.source.cancel() }
  }
}
