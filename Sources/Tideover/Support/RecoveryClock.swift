import Foundation
import TideoverSupport

/// The time source for timeouts, deadlines and backoff, which tests replace with a manual one.
public protocol RecoveryClock: Sendable {
  /// The time since some fixed moment. It never runs backwards, and it goes on while the device sleeps.
  var now: Duration { get }

  /// The calendar time.
  var date: Date { get }

  /// Calls `alarm` once when ``now`` reaches `time`, and never from inside this call.
  func schedule(at time: Duration, _ alarm: @escaping @Sendable () -> Void) -> Registration
}

/// A test's clock. It is told when the process could not run, and it knows when the work of its centers is done.
package protocol TestClock: RecoveryClock {
  var tracker: WorkTracker { get }

  /// The time, and how much of it has passed during suspensions, read in one step.
  var reading: (now: Duration, suspended: Duration) { get }

  /// Calls `handler` at the end of each suspension.
  func observeResumptions(_ handler: @escaping @Sendable () -> Void) -> Registration
}
