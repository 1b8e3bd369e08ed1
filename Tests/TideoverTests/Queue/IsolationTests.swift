import Dispatch
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

/// The app's code never runs under one of our locks, and what is logged is what happened.
@Suite(.timeLimit(.minutes(1)))
struct IsolationTests {
  /// An object of the app's that uses the queue as it goes.
  private final class Screen: Error {
    private let queue: CommandQueue
    private let released: Locked<Int>

    init(_ queue: CommandQueue, released: Locked<Int>) {
      self.queue = queue
      self.released = released
    }

    deinit {
      queue.cancelAll()
      released.increment()
    }
  }

  private let harness: Harness = Harness { _ in .status(503) }
  private let released: Locked<Int> = Locked(0)

  private func handler(owning queue: CommandQueue) -> RecoveryListener.Handler {
    { [screen = Screen(queue, released: released)] _ in withExtendedLifetime(screen) { .keepWaiting } }
  }

  @Test func aListenerThatIsRemovedOrReplacedMayUseTheQueueInItsDeinit() {
    let queue = harness.makeQueue()
    harness.recovery.listen(for: .server, handler(owning: queue))
    harness.recovery.listen(for: .server, handler(owning: queue))
    #expect(released.current == 1)
    harness.recovery.stopListening(for: .server)
    #expect(released.current == 2)
  }

  @Test func aCommandsOwnListenerMayUseTheQueueInItsDeinit() async throws {
    let queue = harness.makeQueue()
    queue.submit(Fetch.get("/").with { $0.listener = RecoveryListener(for: [.server], handler(owning: queue)) })
    await harness.advance(by: .seconds(5))
    #expect(released.current == 0)
    harness.heal()
    await harness.advance(by: .seconds(5))
    try await eventually { released.current == 1 }
  }

  @Test func aFailureListenerMayUseItsCenterInItsDeinit() {
    let queue = harness.makeQueue()
    harness.recovery.listenForFailures { [screen = Screen(queue, released: released)] _ in
      withExtendedLifetime(screen) {}
    }
    harness.recovery.listenForFailures(nil)
    #expect(released.current == 1)
  }

  @Test func aQueueThatIsReleasedDuringItsOwnProbeLeavesNothingRunning() async throws {
    let probes = Locked(0)
    harness.transport.script { request in
      guard request.method == .options else { return .status(503) }
      probes.increment()
      defer { probes.withLock { $0 -= 1 } }
      return try await ScriptedTransport.stall()
    }
    let writes = harness.makeQueue { $0.maxConcurrentCommands = 1 }.submit(3) { _ in .post("/pay") }
    await harness.advance(by: .seconds(1))
    #expect(probes.current == 1)
    for write in writes { write.cancel() }
    try await eventually { probes.current == 0 }
  }

  @Test(arguments: [HTTPMethod.get, .post], [CommandFailure.Kind.cancelled, .deadline, .timeout])
  func anInterruptedAttemptIsLoggedWithItsRealCause(method: HTTPMethod, cause: CommandFailure.Kind) async throws {
    harness.transport.script { _ in try await ScriptedTransport.stall() }
    let queue = harness.makeQueue()
    let events = queue.events
    let handle = queue.submit(
      Fetch(HTTPRequest(method, "/")).with { if cause == .deadline { $0.deadline = .seconds(3) } })
    await harness.settle()
    if cause == .cancelled { handle.cancel() }
    await harness.advance(by: .seconds(20))
    let ended = await events.first { $0.kind == .attemptEnded }
    #expect((ended?.error as? CommandFailure)?.kind == cause)
  }
}
