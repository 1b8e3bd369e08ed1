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
  }

  /// The network monitor in use.
  public let connectivity: any Connectivity

  let engine: Engine

  /// Makes a center with no listeners.
  public init(configure: (inout Configuration) -> Void = { _ in }) {
    var configuration = Configuration()
    configure(&configuration)
    connectivity = configuration.connectivity ?? SystemConnectivity.shared
    engine = Engine(configuration, connectivity: connectivity)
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
    engine.failureListener.exchange(handler)
  }

  /// Probes everything that is down at once, as when the app returns to the foreground. No write is put at risk.
  public func probeNow() { engine.send(.probe) }

  /// Each later opening and closing of an incident that reaches a listener.
  public var events: AsyncStream<IncidentEvent> { engine.incidentEvents.stream { $0 } }

  package var clock: any RecoveryClock { engine.clock }

  /// For a test harness that waits until nothing more will happen by itself.
  package var workInProgress: (events: Int, attempts: Int, isBusy: Bool) { engine.workInProgress }
}
