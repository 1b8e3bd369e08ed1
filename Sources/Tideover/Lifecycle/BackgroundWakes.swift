import TideoverSupport

/// Decides when the system may be told that the app has dealt with a background session's events.
package final class BackgroundWakes: Sendable {
  private struct Session {
    var isDone: Bool = false
    var waiters: [Promise<Void>] = []
  }

  /// The system allows about 30 s, and wakes an app less often that overruns them.
  private static let patience: Duration = .seconds(20)

  private let clock: any RecoveryClock
  private let sessions: Locked<[String: Session]> = Locked([:])

  init(clock: any RecoveryClock) { self.clock = clock }

  /// Says whether all events have come and been dealt with. That can be so before the app has asked.
  package func setDone(_ isDone: Bool, for identifier: String) {
    let waiters = sessions.withLock { sessions in
      let waiters = sessions[identifier]?.waiters ?? []
      sessions[identifier] = Session(isDone: isDone && waiters.isEmpty, waiters: isDone ? [] : waiters)
      return isDone ? waiters : []
    }
    for waiter in waiters { waiter.succeed(()) }
  }

  func wait(for identifier: String) async {
    let done = Promise<Void>()
    let mustWait = sessions.withLock { sessions in
      let session = sessions[identifier] ?? Session()
      sessions[identifier] = Session(waiters: session.isDone ? [] : session.waiters + [done])
      return !session.isDone
    }
    guard mustWait else { return }
    let alarm = clock.schedule(at: clock.now + Self.patience) { done.succeed(()) }
    try? await done.value
    alarm.cancel()
    sessions.withLock { $0[identifier]?.waiters.removeAll { $0 === done } }
  }
}

extension RecoveryCenter {
  /// Returns when the app has dealt with what a ``BackgroundSession`` has finished, or after 20 seconds.
  ///
  /// Call it from the app delegate. Whatever uses that session must be opened at every launch, before or after this.
  ///
  /// ```swift
  /// func application(_ application: UIApplication, handleEventsForBackgroundURLSession identifier: String) async {
  ///   await recovery.handleBackgroundEvents(forSession: identifier)
  /// }
  /// ```
  public func handleBackgroundEvents(forSession identifier: String) async {
    guard let process else { return }
    await process.wakes.wait(for: identifier)
    let ready = Promise<Void>()
    process.time.prepareForSuspension { ready.succeed(()) }
    try? await ready.value
  }
}
