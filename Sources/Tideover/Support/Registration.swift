import TideoverSupport

/// Keeps a callback registered until it is cancelled or released.
public final class Registration: Sendable {
  private let onCancel: Locked<(@Sendable () -> Void)?>

  /// Makes a registration that runs `onCancel` once, when it ends.
  public init(onCancel: @escaping @Sendable () -> Void) { self.onCancel = Locked(onCancel) }

  deinit { cancel() }

  /// Ends the registration.
  public func cancel() { onCancel.exchange(nil)?() }
}

extension Task {
  /// Cancels the task when it is released.
  package var registration: Registration { Registration { cancel() } }
}

extension Broadcast {
  /// Calls `receive` with each later element, until the registration ends.
  package func observe(_ receive: @escaping @Sendable (Element) -> Void) -> Registration {
    Registration(onCancel: addObserver(receive))
  }
}
