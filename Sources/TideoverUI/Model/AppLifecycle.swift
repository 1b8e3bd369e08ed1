import Tideover

/// What a presenter needs from the system about an app that can be suspended.
@MainActor
public protocol AppLifecycle {
  /// Asks the system to keep the app running, until the registration ends or the system's patience does.
  func requestBackgroundTime() -> Registration

  /// Calls `handler` each time the app returns to the foreground.
  func observeForeground(_ handler: @escaping @Sendable () -> Void) -> Registration
}

/// Holds background time while a write is in flight, and probes on the way back.
@MainActor
final class LifecycleWatch {
  /// Long enough for the outbox to record a result, or for the next write to start.
  private static let linger: Duration = .seconds(1)

  private let lifecycle: any AppLifecycle
  private var registrations: [Registration] = []
  private var backgroundTime: Registration?
  private var release: Registration?

  init(_ lifecycle: any AppLifecycle, recovery: RecoveryCenter) {
    self.lifecycle = lifecycle
    let watching = Task { [weak self, writing = recovery.isWriting] in
      for await isWriting in writing {
        guard let self else { return }
        if isWriting { backgroundTime = backgroundTime ?? lifecycle.requestBackgroundTime() }
        release = isWriting || backgroundTime == nil ? nil : recovery.after(Self.linger) { [weak self] in self?.end() }
      }
    }

    let foreground = lifecycle.observeForeground { [weak self] in
      recovery.probeNow()
      Task { @MainActor [self] in self?.renew() }
    }
    registrations = [watching.registration, foreground]
  }

  /// Time that ran out during the last suspension is no use for the next one.
  private func renew() { if backgroundTime != nil { backgroundTime = lifecycle.requestBackgroundTime() } }

  private func end() {
    if release != nil {
      backgroundTime = nil
      release = nil
    }
  }
}
