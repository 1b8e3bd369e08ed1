import Foundation
import Tideover

/// A real recovery center on a manual clock, a fake monitor and a scripted transport.
///
/// ```swift
/// let harness = Harness { _ in throw TransportError.refused }
/// let handle = harness.makeQueue().submit(Request<Data>.get("/feed"))
/// await harness.advance(by: .seconds(60))
/// ```
public final class Harness: Sendable {
  /// The base URL of the queues that it makes. Nothing is ever sent there.
  public static let baseURL: URL = URL(string: "https://api.example") ?? URL(fileURLWithPath: "/")

  /// The center's clock.
  public let clock: ManualClock
  /// The center's network monitor.
  public let connectivity: FakeConnectivity = FakeConnectivity()
  /// What answers the requests of the queues that it makes.
  public let transport: ScriptedTransport
  /// What lies between those queues and ``transport``. A test can slow it down or silence it.
  public let link: SimulatedLink
  /// The center, for the code under test to listen to.
  public let recovery: RecoveryCenter

  /// Makes a harness whose transport runs `script`.
  public convenience init(
    policy: RecoveryPolicy = RecoveryPolicy(),
    _ script: @escaping ScriptedTransport.Script = { _ in HTTPResponse(status: 200) }
  ) {
    self.init(policy: policy, clock: ManualClock(), process: nil, script)
  }

  init(policy: RecoveryPolicy, clock: ManualClock, process: AppProcess?, _ script: @escaping ScriptedTransport.Script) {
    self.clock = clock
    transport = ScriptedTransport(script)
    link = SimulatedLink(to: transport, clock: clock)
    recovery = RecoveryCenter { [clock, connectivity] configuration in
      configuration.policy = policy
      configuration.clock = clock
      configuration.connectivity = connectivity
      configuration.seed = 1
      configuration.process = process
    }
  }

  /// Makes a queue on the harness's center and transport.
  public func makeQueue(configure: (inout CommandQueue.Configuration) -> Void = { _ in }) -> CommandQueue {
    CommandQueue(baseURL: Self.baseURL) { configuration in
      configuration.recovery = recovery
      configuration.transport = link
      configure(&configuration)
    }
  }

  /// Moves the clock forward from one alarm to the next, letting the attempts that each starts run.
  public func advance(by duration: Duration) async {
    let end = clock.now + duration
    repeat { await settle() } while clock.step(toward: end)
    await settle()
  }

  /// Suspends the app, as in the background. Its connections stay open, and their replies are read afterwards.
  ///
  /// Deadlines, expiry and key lifetimes move on by `duration`. Timeouts, grace periods and bounded waits do not.
  public func suspend(for duration: Duration) async {
    await settle()
    clock.suspend(for: duration)
    await settle()
  }

  /// Puts the device to sleep. This is like ``suspend(for:)``, but the requests in flight lose their connections.
  public func sleep(for duration: Duration) async {
    await settle()
    link.closeConnections(after: { clock.suspend(for: duration) })
    await settle()
  }

  /// Gives the device a new address without taking it offline, as when it moves between two Wi-Fi networks.
  ///
  /// Repeatable commands in flight start again at once. The replies to other writes never come.
  public func changeAddress() async {
    await settle()
    link.changeAddress()
    connectivity.status = connectivity.status
    await settle()
  }

  /// Waits until nothing more will happen without the test or the clock.
  ///
  /// By then every attempt has ended or is held at a ``Gate``, and the cache, the outbox, image loaders and loadables
  /// have done all that follows from it. Listeners have run until they wait for something. Tasks that the test or the
  /// app has started itself are not waited for.
  ///
  /// It gives up after ten real seconds in which nothing happened, as when a script waits for something other than a
  /// gate, or after two minutes in all. Time spent waiting for a thread, as in a busy parallel run, does not count.
  public func settle() async {
    var wait = IdleWait(for: clock.tracker)
    await wait.run()
  }
}
