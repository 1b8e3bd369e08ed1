import Foundation
import Tideover
import TideoverSupport

/// A phone that launches, suspends and kills an app, and carries its background transfers meanwhile.
///
/// ```swift
/// let phone = FakePhone { _ in HTTPResponse(status: 200, body: map) }
/// try await openTransfers(on: phone.launch().makeQueue()).download("/europe", to: file, id: "europe")
/// await phone.killApp()
/// await phone.backgroundSession.finishTasks()
/// try await openTransfers(on: phone.launch().makeQueue()).result(of: "europe")
/// ```
///
/// A killed app's objects stay in memory, but they reach neither the server nor their stores again.
public final class FakePhone: Sendable {
  private struct State {
    var app: (process: FakeProcess, harness: Harness)?
    /// The time at which the last launch ended.
    var date: Date = ManualClock().date
  }

  /// What answers the requests of every launch, and those of the background session.
  public let server: ScriptedTransport
  /// The system's service for background transfers.
  public let backgroundSession: FakeBackgroundSession

  private let requestedRuns: Locked<Set<String>> = Locked([])
  private let state: Locked<State> = Locked(State())

  /// Makes a phone whose server runs `script`. The app is not running yet.
  public init(_ script: @escaping ScriptedTransport.Script = { _ in HTTPResponse(status: 200) }) {
    server = ScriptedTransport(script)
    backgroundSession = FakeBackgroundSession(server: server)
  }

  /// Whether the app has asked the system to keep it running.
  public var isKeepingAppAwake: Bool { state.withLock(\.app)?.process.hasActivities ?? false }

  /// The identifiers for which the app has asked `BGTaskScheduler` for a run.
  public var scheduledTasks: Set<String> { requestedRuns.current }

  /// Starts the app, `delay` after it last ran. An app that is still running is killed first.
  ///
  /// - Returns: The new process's harness. Make its queues, and open its stores, as the app does at launch.
  public func launch(after delay: Duration = .zero) -> Harness {
    endProcess()
    let clock = ManualClock(date: state.withLock(\.date) + delay.seconds)
    let process = FakeProcess(session: backgroundSession, requestedRuns: requestedRuns)
    let harness = Harness(policy: RecoveryPolicy(), clock: clock, process: AppProcess(on: process, clock: clock)) {
      [server] request in
      guard !process.isKilled else { return try await ScriptedTransport.stall() }
      var context = TransportContext(request: request)
      context.maxBodyBytes = .max
      return try await server.send(context)
    }
    state.withLock { $0.app = (process, harness) }
    backgroundSession.appLaunched(settle: harness.settle)
    return harness
  }

  /// Ends the app's background time, and suspends it. It gets no events and no more time until it runs again.
  public func suspendApp() async {
    await settle()
    backgroundSession.setAppRuns(false)
    state.withLock(\.app)?.process.suspend()
    await settle()
  }

  /// Brings a suspended app back to the foreground after `duration`. It gets the events that it has missed.
  public func resumeApp(after duration: Duration = .zero) async { await resume(after: duration, isVisible: true) }

  /// Lets a suspended app run in the background after `duration`, as the system does when transfers have ended.
  public func wakeApp(after duration: Duration = .zero) async { await resume(after: duration, isVisible: false) }

  /// Suspends the app and then ends it, as when memory is short. Its background transfers go on.
  public func killApp() async {
    await suspendApp()
    endProcess()
  }

  /// Ends the app as its user does from the app switcher. That cancels its background transfers.
  public func forceQuitApp() async {
    await killApp()
    await backgroundSession.failTasks(with: TransportError(.cancelled, stage: .sent))
  }

  /// Starts the run that the app has asked for under this identifier, waking the app if it is suspended.
  ///
  /// - Returns: Nil if the app is not launched, has not registered the identifier, or has asked for no run.
  public func runScheduledTask(_ identifier: String) async -> FakeScheduledTask? {
    await wakeApp()
    let task = state.withLock(\.app)?.process.run(identifier)
    await settle()
    return task
  }

  private func resume(after duration: Duration, isVisible: Bool) async {
    guard let (process, harness) = state.withLock(\.app) else { return }
    process.resume()
    harness.clock.suspend(for: duration)
    if isVisible { process.enterForeground() }
    backgroundSession.setAppRuns(true)
    // In the background, an app that was refused time finds out that it has some when it next asks.
    await harness.advance(by: isVisible ? .zero : .seconds(1))
  }

  private func endProcess() {
    guard let (process, harness) = state.withLock({ $0.app.take() }) else { return }
    state.withLock { $0.date = harness.clock.date }
    backgroundSession.appEnded()
    process.kill()
  }

  private func settle() async { await state.withLock(\.app)?.harness.settle() }
}
