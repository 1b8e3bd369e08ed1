import TideoverSupport

/// This process, where the system can suspend it. All recovery centers share one, apart from those of tests.
package final class AppProcess: Sendable {
  /// Nil where processes are not suspended, as on Linux and macOS.
  #if os(iOS) || os(tvOS) || os(watchOS) || os(visionOS)
  package static let current: AppProcess? = AppProcess(on: AppleSystem(), clock: SystemClock())
  #else
  package static let current: AppProcess? = nil
  #endif

  package let system: any OperatingSystem
  package let clock: any RecoveryClock
  package let tracker: WorkTracker
  package let time: BackgroundTime
  package let wakes: BackgroundWakes
  package let events: Broadcast<ProcessEvent> = Broadcast()
  /// What other modules must have only once in a process.
  package let companions: Locked<TypedBag> = Locked(TypedBag())

  private let watch: Registration

  package init(on system: any OperatingSystem, clock: any RecoveryClock) {
    self.system = system
    self.clock = clock
    tracker = (clock as? any TestClock)?.tracker ?? .none
    time = BackgroundTime(on: system, clock: clock)
    wakes = BackgroundWakes(clock: clock)
    watch = system.observe { [time, events] event in
      // First, so that whoever hears of the return finds that stores can be used again.
      if event == .enteredForeground { time.askAgain() }
      events.send(event)
    }
  }
}

/// A queue's setting that was made before it could know its recovery center's process.
package protocol ProcessFollower {
  func follow(_ process: AppProcess?)
}
