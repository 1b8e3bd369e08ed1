import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct ServerRecoveryTests {
  @Test func cancellingParkedCommandsInOrderDoesNotTurnEachIntoAProbe() async throws {
    let harness = Harness { _ in throw TransportError.refused }
    let handles = harness.makeQueue().submit(200) { .get("/\($0)") }
    await harness.advance(by: .seconds(1))
    harness.transport.script { _ in try await ScriptedTransport.stall() }
    await harness.advance(by: .seconds(4))
    let before = handles.map(\.attempts)
    for handle in handles { handle.cancel() }
    #expect(zip(handles, before).count { $0.attempts > $1 } <= 1)
  }

  @Test func oneIncidentCoversEveryQueueAndClearsItself() async throws {
    let harness = Harness(replies: .success(.status(503)))
    let prompt = harness.prompt(for: .server)
    var events = harness.recovery.events.makeAsyncIterator()
    var handles = [harness.makeQueue(), harness.makeQueue()].flatMap { $0.submit(25) { .get("/a/\($0)") } }
    await harness.advance(by: .seconds(20))
    let incident = try await prompt.appears()
    #expect(incident.waitingCount == 50)
    #expect(incident.origin == Origin(Harness.baseURL))
    handles.removeLast().cancel()
    try await eventually { incident.waitingCount == 49 }
    #expect(harness.paths.count < 17 + 20)
    harness.heal()
    await harness.advance(by: .seconds(3))
    try await handles.allSucceed()
    #expect(prompt.incidents.count == 1)
    #expect(prompt.dismissals == 1)
    #expect(incident.waitingCount == 0)
    #expect(await [events.next()?.isOpen, events.next()?.isOpen] == [true, false])
  }

  @Test func troubleShorterThanTheGracePeriodIsSilentAndKeepsTheOrder() async throws {
    let harness = Harness(replies: .failure(.refused))
    let prompt = harness.prompt(for: .server)
    let handles = harness.makeQueue { $0.maxConcurrentCommands = 1 }.submit(10) { .post("/\($0)") }
    await harness.advance(by: .milliseconds(1950))
    harness.heal()
    await harness.advance(by: .seconds(5))
    try await handles.allSucceed()
    #expect(prompt.incidents.isEmpty)
    #expect(harness.paths.suffix(10) == (0..<10).map { "/\($0)" })
  }

  @Test func retryAsksAgainOnlyIfItDidNotHelp() async throws {
    let harness = Harness(replies: .failure(.refused))
    let prompt = harness.prompt(for: .server)
    let handles = harness.makeQueue().submit(20) { .post("/\($0)") }
    await harness.advance(by: .seconds(10))
    try await prompt.answer(.retry, in: harness)
    #expect(try await prompt.appears(2).round == 2)
    harness.heal()
    try await prompt.answer(.retry, in: harness)
    try await handles.allSucceed()
    #expect(prompt.incidents.count == 2)
  }

  @Test func cancelFailsAllAndTheNextCommandStartsAfresh() async throws {
    let harness = Harness(replies: .failure(.refused))
    let prompt = harness.prompt(for: .server)
    let unshown = Locked(0)
    harness.recovery.listenForFailures { _ in unshown.increment() }
    let queue = harness.makeQueue()
    let handles = queue.submit(20) { .post("/\($0)") }
    await harness.advance(by: .seconds(3))
    try await prompt.answer(.cancel, in: harness)
    #expect(try await handles.failures().allSatisfy { $0.wasShown && $0.kind == .refused && $0.delivery == .notSent })
    queue.submit(Fetch.get("/"))
    await harness.advance(by: .seconds(1))
    #expect(prompt.incidents.count == 1)
    #expect(unshown.current == 0)
    await harness.advance(by: .seconds(2))
    #expect(try await prompt.appears(2).round == 1)
  }

  @Test func failureThatBeganBeforeTheResolutionOpensNothing() async throws {
    let gate = Gate()
    let count = Locked(0)
    let harness = Harness { request in
      guard request.path == "/slow" else { throw TransportError.refused }
      if count.increment() <= 3 { try await gate.wait() }
      return .status(503)
    }
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let slow = queue.submit(3) { _ in .get("/slow") }
    await harness.settle()
    let other = queue.submit(Fetch.get("/other"))
    await harness.advance(by: .seconds(3))
    harness.heal()
    try await prompt.answer(.retry, in: harness)
    try await other.output()
    gate.open()
    await harness.advance(by: .seconds(5))
    try await slow.allSucceed()
    #expect(prompt.incidents.count == 1)
  }

  @Test func withNoListenerCommandsFailAfterABoundedWaitAndTheFailureListenerHears() async throws {
    let harness = Harness(replies: .failure(.refused))
    let heard = Locked<[CommandFailure]>([])
    harness.recovery.listenForFailures { heard.append($0) }
    let handles = harness.makeQueue().submit(2) { index in .get("/").with { $0.isExplicit = index == 0 } }
    await harness.advance(by: .seconds(29))
    #expect(!handles[1].isFinished)
    await harness.advance(by: .seconds(30))
    #expect(!handles[0].isFinished)
    #expect(handles[1].isFinished)
    await harness.advance(by: .seconds(2))
    #expect(try await handles.failures().map(\.wasShown) == [true, false])
    try await eventually { heard.current.map(\.kind) == [.refused] }
  }

  @Test func aCommandMayNameItsOwnListener() async throws {
    let harness = Harness(replies: .failure(.refused))
    let shared = harness.prompt(for: .server)
    let own = Prompt()
    let listener = RecoveryListener(for: [.server], own.show)
    let handles = harness.makeQueue().submit(5) { index in .get("/").with { $0.listener = index < 2 ? listener : nil } }
    await harness.advance(by: .seconds(3))
    #expect(try await [own.appears().waitingCount, shared.appears().waitingCount] == [2, 3])
    try await own.answer(.cancel, in: harness)
    #expect(handles.map(\.isFinished) == [true, true, false, false, false])
    #expect(shared.dismissals == 0)
  }

  @Test func serverErrorCountsAgainstItsCommandOnly() async throws {
    let harness = Harness { .status($0.path == "/broken" ? 500 : 200) }
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let broken = queue.submit(5) { _ in .get("/broken") }
    try await queue.submit(50) { _ in .get("/fine") }.allSucceed()
    await harness.advance(by: .seconds(15))
    #expect(try await broken.failures().allSatisfy { $0.response?.status == 500 && $0.attempts >= 5 })
    #expect(prompt.incidents.isEmpty)
  }

  @Test(arguments: [("/v1/broken/1", "/v1/fine/1", 0), ("/items/13", "/items/7", 2)])
  func brokenEndpointHoldsUpNothingElse(broken: String, fine: String, seconds: Int) async throws {
    let harness = Harness { .status($0.path == broken ? 503 : 200) }
    let queue = harness.makeQueue { $0.maxConcurrentCommands = 4 }
    queue.pause()
    _ = queue.submit(20) { _ in .get(broken) }
    let healthy = queue.submit(300) { _ in .get(fine) }
    queue.resume()
    await harness.advance(by: .seconds(seconds))
    try await healthy.allSucceed()
    queue.cancelAll()
  }

  @Test func aBrokenReadBlocksOtherEndpointsWritesForABoundedTime() async throws {
    let harness = Harness { .status($0.method == .get ? 503 : 200) }
    let queue = harness.makeQueue()
    queue.submit(Fetch.get("/broken"))
    await harness.advance(by: .seconds(1))
    let writes = queue.submit(20) { .post("/pay/\($0)") }
    await harness.advance(by: .seconds(33))
    try await writes.allSucceed()
    queue.cancelAll()
  }

  @Test(arguments: [501, 999])
  func aStatusThatCannotPassIsNotRetried(status: Int) async throws {
    #expect(try await Harness { _ in .status(status) }.makeQueue().submit(Fetch.get("/")).failure().attempts == 1)
  }

  @Test func hangingProbeDoesNotHoldUpAnotherEndpoint() async throws {
    let harness = Harness { $0.path == "/hang" ? try await ScriptedTransport.stall() : .ok }
    let queue = harness.makeQueue()
    _ = queue.submit(2) { _ in .get("/hang") }
    await harness.advance(by: .seconds(25))
    try await queue.submit(Fetch.get("/fine")).output()
    queue.cancelAll()
  }

  @Test(arguments: [HTTPMethod.get, .post])
  func randomFailuresRaiseNoIncident(method: HTTPMethod) async throws {
    let random = Locked(SeededRandom(seed: 7))
    let harness = Harness { _ in .status(random.withLock { $0.next() % 10 < 3 } ? 503 : 200) }
    let prompt = harness.prompt(for: .server)
    let handles = harness.makeQueue { $0.maxConcurrentCommands = 1 }.submit(500) { _ in Fetch(HTTPRequest(method, "/"))
    }
    await harness.advance(by: .seconds(8))
    #expect(handles.allSatisfy { $0.isFinished })
    #expect(prompt.incidents.isEmpty)
    if method == .get { try await handles.allSucceed() }
  }

  @Test func emptyBudgetDelaysRetriesAndFailsNone() async throws {
    let harness = Harness(replies: .success(.status(500)))
    let handles = harness.makeQueue().submit(300) { .get("/\($0)") }
    await harness.advance(by: .seconds(9))
    #expect((300...300 + 20 + 90).contains(harness.paths.count))
    harness.heal()
    await harness.advance(by: .seconds(3))
    try await handles.allSucceed()
  }

  @Test func probingALongOutageBurnsNoWrites() async throws {
    let harness = Harness(replies: .success(.status(503)))
    let prompt = harness.prompt(for: .server)
    let handles = harness.makeQueue { $0.maxConcurrentCommands = 1 }.submit(200) { .post("/\($0)") }
    await harness.advance(by: .seconds(600))
    // Only the two that opened the circuit breaker.
    #expect(handles.unknownCount == 2)
    #expect(prompt.incidents.count == 1)
    harness.heal()
    try await prompt.answer(.retry, in: harness)
    try await eventually { handles.allSatisfy { $0.isFinished } }
    #expect(handles.unknownCount == 2)
    #expect(harness.writeCount == 200)
  }

  @Test(arguments: [false, true])
  func aReadOrTheHealthCheckProbesInsteadOfWrites(usesHealthCheck: Bool) async throws {
    let harness = Harness(replies: .success(.status(503)))
    harness.recovery.listen(for: .server) { _ in .retry }
    let queue = harness.makeQueue { configuration in
      configuration.maxConcurrentCommands = 1
      if usesHealthCheck { configuration.healthCheck = HTTPRequest(.get, "/health") }
    }
    queue.pause()
    let writes = queue.submit(50) { .post("/pay/\($0)") }
    if !usesHealthCheck { queue.submit(Fetch.get("/feed")) }
    queue.resume()
    await harness.advance(by: .seconds(40))
    harness.heal()
    await harness.advance(by: .seconds(3))
    try await writes.dropFirst(2).map { $0 }.allSucceed()
    #expect(writes.unknownCount == 2)
  }

  @Test func retryAfterHoldsTheWholeOriginAndNoOther() async throws {
    let harness = Harness(replies: .success(.status(429, ["Retry-After": "4"])), .success(.ok))
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let first = queue.submit(Fetch.post("/a"))
    await harness.settle()
    let second = harness.makeQueue().submit(Fetch.get("/b"))
    let hasty = queue.submit(Fetch.get("/c").with { $0.deadline = .seconds(3) })
    #expect(try await hasty.failure().isPastDeadline)
    try await queue.run(Fetch.get("https://other.example/x"))
    await harness.advance(by: .milliseconds(3990))
    #expect(harness.paths == ["/a", "/x"])
    await harness.advance(by: .milliseconds(10))
    try await [first, second].allSucceed()
    #expect(prompt.incidents.isEmpty)
  }

  @Test func longRetryAfterPromptsOrFailsAtOnce() async throws {
    let reply = HTTPResponse.status(503, ["Retry-After": "3600"])
    #expect(try await Harness { _ in reply }.makeQueue().submit(Fetch.get("/")).failure().response?.status == 503)
    let harness = Harness { _ in reply }
    let prompt = harness.prompt(for: .server)
    let handle = harness.makeQueue().submit(Fetch.get("/"))
    await harness.advance(by: .seconds(3))
    try await prompt.answer(.retry, in: harness)
    await harness.advance(by: .seconds(3))
    try await prompt.answer(.cancel, in: harness)
    #expect(try await handle.failure().attempts == 1)
  }

  @Test func damagedRepliesGetOnlyAFewQuickTries() async throws {
    let harness = Harness(replies: .failure(TransportError(.damagedReply, stage: .replying)))
    let handle = harness.makeQueue().submit(Fetch.get("/"))
    await harness.advance(by: .seconds(3))
    let failure = try await handle.failure()
    #expect(failure.kind == .damagedReply)
    #expect(failure.attempts == 8)
  }
}
