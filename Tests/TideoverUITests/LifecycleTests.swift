import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting
import TideoverUI

@MainActor
struct LifecycleTests {
  private struct FakeLifecycle: AppLifecycle {
    let held: Locked<Int> = Locked(0)
    let foreground: Broadcast<Void> = Broadcast()

    func requestBackgroundTime() -> Registration {
      held.increment()
      return Registration { [held] in held.withLock { $0 -= 1 } }
    }

    func observeForeground(_ handler: @escaping @Sendable () -> Void) -> Registration { foreground.observe(handler) }
  }

  private let lifecycle: FakeLifecycle = FakeLifecycle()

  @Test func backgroundTimeIsHeldOnlyWhileAWriteIsInFlight() async throws {
    let gate = Gate()
    let harness = Harness { request in
      try await (request.method == .get ? Gate() : gate).wait()
      return .ok
    }
    let queue = harness.makeQueue()
    let presenter = RecoveryPresenter(queue: queue, configure: { $0.lifecycle = lifecycle })
    queue.submit(Fetch.get("/slow"))
    await harness.settle()
    #expect(lifecycle.held.current == 0)
    let writes = queue.submit(3) { _ in .post("/pay") }
    try await eventually { lifecycle.held.current == 1 }
    gate.open()
    try await writes.allSucceed()
    #expect(lifecycle.held.current == 1)
    try await harness.advance(inStepsOf: .milliseconds(200)) { lifecycle.held.current == 0 }
    withExtendedLifetime(presenter) { queue.cancelAll() }
  }

  @Test func returningToTheForegroundProbesAtOnce() async throws {
    let harness = Harness { _ in throw TransportError.refused }
    let queue = harness.makeQueue()
    let presenter = RecoveryPresenter(queue: queue, configure: { $0.lifecycle = lifecycle })
    let handle = queue.submit(Fetch.get("/a"))
    await harness.advance(by: .seconds(10))
    harness.heal()
    lifecycle.foreground.send(())
    try await handle.output()
    withExtendedLifetime(presenter) {}
  }
}
