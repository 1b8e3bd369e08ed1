/// Keeps a callback registered until it is cancelled or released.
public final class Subscription: Sendable {
  private let onCancel: Locked<(@Sendable () -> Void)?>

  /// Makes a subscription that runs `onCancel` once, when it ends.
  public init(onCancel: @escaping @Sendable () -> Void) { self.onCancel = Locked(onCancel) }

  deinit { cancel() }

  /// Ends the subscription.
  public func cancel() { onCancel.exchange(nil)?() }
}
