import TideoverSupport

/// Groups the trouble of any number of queues into incidents, and tells one listener of each.
///
/// ```swift
/// recovery.listen(for: .server) { incident in
///   await dialog.ask("\(incident.waitingCount) waiting") ? .retry : .cancel
/// }
/// ```
public final class RecoveryCenter: Sendable {
  /// What a recovery center works with.
  public struct Configuration: Sendable {
    /// The waits and limits.
    public var policy: RecoveryPolicy = RecoveryPolicy()
    /// The network monitor; nil is the system's.
    public var connectivity: (any Connectivity)?
    /// The clock for every timeout, deadline and backoff of the center's queues.
    public var clock: any RecoveryClock = SystemClock()
    /// The seed of the random jitter, for tests that must repeat exactly.
    public var seed: UInt64 = .random(in: 0 ... .max)

    package var process: AppProcess? = .current
  }

  /// The network monitor in use.
  public let connectivity: any Connectivity

  let engine: Engine
  package let policy: RecoveryPolicy
  package let changeLog: ChangeLog
  /// Nil where the system does not suspend processes.
  package let process: AppProcess?

  private let seed: UInt64
  private let backoff: Locked<Backoff>
  private let watches: Locked<[Registration]> = Locked([])

  /// Makes a center with no listeners.
  public convenience init(configure: (inout Configuration) -> Void = { _ in }) {
    var configuration = Configuration()
    configure(&configuration)
    self.init(configuration, changeLog: ChangeLog())
  }

  private init(_ configuration: Configuration, changeLog: ChangeLog) {
    self.changeLog = changeLog
    process = configuration.process
    connectivity = configuration.connectivity ?? SystemConnectivity.shared
    engine = Engine(configuration, connectivity: connectivity)
    policy = configuration.policy
    seed = configuration.seed
    backoff = Locked(Backoff(policy: configuration.policy, seed: configuration.seed))
    let returns = process?.events.observe { [weak self] in if $0 == .enteredForeground { self?.probeNow() } }
    watches.exchange([returns].compactMap { $0 })
  }

  /// A center for requests that the system carries. They do not wait for a network, since the system does the waiting.
  ///
  /// It has no listeners. It probes when this center does, in place of watching for the foreground itself.
  package func makeCenterForSystemTasks() -> RecoveryCenter {
    var configuration = Configuration(policy: policy, connectivity: AssumedOnline(actual: connectivity), clock: clock)
    configuration.seed = seed
    configuration.process = process
    let center = RecoveryCenter(configuration, changeLog: changeLog)
    let probe: @Sendable () -> Void = { [engine = center.engine] in engine.send(.probe) }
    center.watches.exchange([connectivity.observe { _ in probe() }, changeLog.returns.observe(probe)])
    return center
  }

  /// Sets the one listener for a kind of incident, replacing any other.
  ///
  /// It is called once for each incident, and again only if its Retry did not help. If the incident clears by itself,
  /// its task is cancelled.
  public func listen(for kind: IncidentKind, _ handler: @escaping RecoveryListener.Handler) {
    engine.send(.setListener(kind, RecoveryListener(for: [kind], handler)))
  }

  /// Removes the listener for a kind of incident.
  public func stopListening(for kind: IncidentKind) { engine.send(.setListener(kind, nil)) }

  /// Sets or removes the listener for final failures of explicit commands that no other listener has shown.
  public func listenForFailures(_ handler: (@Sendable (CommandFailure) async -> Void)?) {
    engine.listeners.failureListener.exchange(handler.map(Box.init))
  }

  /// Sets listeners until the registration ends. That removes them only if they have not been replaced.
  package func listen(
    with listener: RecoveryListener, onFailure: (@Sendable (CommandFailure) async -> Void)?
  ) -> Registration {
    for kind in listener.kinds { engine.send(.setListener(kind, listener)) }
    let own = onFailure.map(Box.init)
    if own != nil { engine.listeners.failureListener.exchange(own) }
    return Registration { [engine] in
      engine.send(.removeListener(listener))
      engine.listeners.failureListener.withLock { if $0 === own { $0 = nil } }
    }
  }

  /// Whether a write, a login or a refresh is in flight, now and after each change.
  package var isWriting: AsyncStream<Bool> { engine.writing.updates { $0 > 0 } }

  /// Probes everything that is down at once. No write is put at risk.
  ///
  /// Stale data that is on screen is read again too, and live connections are replaced. On iOS and its relatives, the
  /// center does this by itself each time the app returns to the foreground.
  public func probeNow() {
    engine.send(.probe)
    changeLog.returns.send(())
  }

  /// Each later opening and closing of an incident that reaches a listener.
  public var events: AsyncStream<IncidentEvent> { engine.listeners.incidentEvents.stream { $0 } }

  /// Calls `handler` whenever some command's ``AnyCommandHandle/currentWait`` may have changed. It must be quick.
  package func observeWaits(_ handler: @escaping @Sendable () -> Void) -> Registration { engine.steps.observe(handler) }

  /// The ordinary jittered pause after this many failures in a row. `cap` replaces the policy's longest one.
  package func delay(after failures: Int, cap: Duration?) -> Duration {
    Duration(clampingSeconds: backoff.withLock { $0.delay(after: failures, cap: cap?.seconds) })
  }

  /// Tells the failure listener of a final failure that no command has had, and returns it marked as shown if it did.
  package func reporting(_ failure: CommandFailure) -> CommandFailure { engine.listeners.reporting(failure) }

  package var clock: any RecoveryClock { engine.clock }

  /// Every task and block that works for this center is begun here, so that a test harness can wait for them all.
  package var tracker: WorkTracker { engine.tracker }
}
