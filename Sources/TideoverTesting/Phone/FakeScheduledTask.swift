import Tideover
import TideoverSupport

/// One run that a ``FakePhone`` has given the app in the background.
public final class FakeScheduledTask: Sendable {
  private let expiry: Locked<(@Sendable () -> Void)?> = Locked(nil)
  private let outcome: Locked<Bool?> = Locked(nil)

  /// What the app has reported, or nil while it is still at work.
  public var succeeded: Bool? { outcome.current }

  /// Tells the app that its time is up.
  public func expire() { expiry.exchange(nil)?() }
}

extension FakeScheduledTask: ScheduledTask {
  package func onExpiry(_ handler: @escaping @Sendable () -> Void) { expiry.exchange(handler) }

  package func complete(success: Bool) {
    let earlier = outcome.exchange(success)
    precondition(earlier == nil, "A background task was completed twice.")
    expiry.exchange(nil)
  }
}
