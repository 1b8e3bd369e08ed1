import Foundation
import TestSupport
import Testing
import TideoverSupport
import TideoverTesting

@testable import Tideover

/// The two kinds of time: what the world sees, and what the app could use.
struct SuspensionTests {
  private static let twoDays: Duration = .seconds(2 * 24 * 3600)

  private let keyed: Fetch = Fetch.post("/pay", json: 1).with { $0.idempotency = Idempotency() }

  private func harness(replyingAt gate: Gate) -> Harness {
    Harness { _ in
      try await gate.wait()
      return .ok
    }
  }

  @Test func aSuspensionUsesUpNoTimeout() async throws {
    let harness = Harness { _ in try await ScriptedTransport.stall() }
    let write = harness.makeQueue().submit(Fetch.post("/pay"))
    await harness.advance(by: .seconds(5))
    await harness.suspend(for: .seconds(600))
    await harness.advance(by: .seconds(14))
    #expect(!write.isFinished)
    await harness.advance(by: .seconds(2))
    #expect(try await write.failure().kind == .timeout)
  }

  @Test func aReplyThatCameDuringASuspensionBeatsTheDeadline() async throws {
    let gate = Gate()
    let harness = harness(replyingAt: gate)
    let write = harness.makeQueue().submit(Fetch.post("/pay").with { $0.deadline = .seconds(10) })
    await harness.suspend(for: .seconds(600))
    gate.open()
    try await write.output()
  }

  @Test func aDeadlineIncludesSleep() async throws {
    let harness = harness(replyingAt: Gate())
    let queue = harness.makeQueue { $0.maxConcurrentCommands = 1 }
    let handles = queue.submit(2) { .post("/\($0)").with { $0.deadline = .seconds(10) } }
    await harness.suspend(for: .seconds(600))
    #expect(try await handles[1].failure().delivery == .notSent)
    await harness.advance(by: .seconds(1))
    #expect(try await handles[0].failure().isPastDeadline)
    #expect(harness.paths == ["/0"])
  }

  @Test func aSuspensionUsesUpNeitherTheGracePeriodNorABoundedWait() async throws {
    let harness = Harness(replies: .failure(.refused))
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let handles = [queue.submit(Fetch.get("/a")), queue.submit(Fetch.get("/b").with { $0.isExplicit = false })]
    await harness.advance(by: .milliseconds(1900))
    await harness.suspend(for: .seconds(600))
    await harness.advance(by: .milliseconds(1500))
    harness.heal()
    await harness.advance(by: .seconds(1))
    try await handles.allSucceed()
    #expect(prompt.incidents.isEmpty)
  }

  @Test func anOutageThatNobodyWasToldOfGetsANewGracePeriod() async throws {
    let harness = Harness(replies: .failure(.refused))
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let prefetch = queue.submit(Fetch.get("/a").with { $0.isExplicit = false })
    await harness.advance(by: .seconds(5))
    await harness.suspend(for: .seconds(600))
    let read = queue.submit(Fetch.get("/b"))
    await harness.advance(by: .seconds(1))
    #expect(prompt.incidents.isEmpty)
    await harness.advance(by: .seconds(2))
    try await prompt.appears()
    // An open prompt stays as it is.
    await harness.suspend(for: .seconds(600))
    await harness.advance(by: .seconds(3))
    #expect(prompt.incidents.count == 1)
    #expect(prompt.dismissals == 0)
    harness.heal()
    await harness.advance(by: .seconds(3))
    try await [prefetch, read].allSucceed()
  }

  @Test func connectionsLostDuringSleepCountAgainstNobody() async throws {
    let harness = harness(replyingAt: Gate())
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let reads = queue.submit(6) { .get("/\($0)") }
    let write = queue.submit(Fetch.post("/pay"))
    await harness.advance(by: .seconds(5))
    harness.heal()
    await harness.sleep(for: .seconds(600))
    try await reads.allSucceed()
    #expect(reads.allSatisfy { $0.attempts == 1 })
    #expect(try await write.failure().isWriteInDoubt)
    #expect(prompt.incidents.isEmpty)
  }

  @Test(arguments: [(Duration.seconds(3600), 2), (twoDays, 1)])
  func aKeyIsReplayedAfterSleepOnlyWithinItsLifetime(sleep: Duration, sends: Int) async throws {
    let harness = harness(replyingAt: Gate())
    let write = harness.makeQueue().submit(keyed)
    await harness.settle()
    harness.heal()
    await harness.sleep(for: sleep)
    try await eventually { write.isFinished }
    #expect(harness.paths.count == sends)
    #expect([write].unknownCount == 2 - sends)
  }

  @Test(arguments: [true, false])
  func sleepBetweenTheStartOfAnAttemptAndItsFirstByteIsNoticed(hasKey: Bool) async throws {
    let harness = Harness(replies: .failure(hasKey ? .lostReply : .refused), .success(.ok))
    let gate = Promise<Void>()
    let isHeld = Locked(false)
    let holding = DeliveryTests.Wrapper { context in
      if context.attempt == 2 {
        isHeld.exchange(true)
        try await gate.value
      }
      return try await context.proceed(with: context.request)
    }
    let request = hasKey ? keyed : Fetch.post("/pay").with { $0.deadline = .seconds(3600) }
    let write = harness.makeQueue { $0.middleware = [holding] }.submit(request)
    try await eventually {
      if !isHeld.current { harness.clock.advance(by: .milliseconds(10)) }
      return isHeld.current
    }
    harness.clock.suspend(for: Self.twoDays)
    gate.resolve(.success(()))
    #expect(try await write.failure().delivery == (hasKey ? .unknown : .notSent))
    #expect(harness.paths.count == 1)
  }

  @Test(arguments: ["1800000000", "Fri, 01 Jan 2100 00:00:00 GMT"])
  func retryAfterHoldsAnOriginForAnHourAtMost(value: String) async throws {
    let harness = Harness(replies: .success(.status(429, ["Retry-After": value])), .success(.ok))
    harness.recovery.listen(for: .server) { _ in .keepWaiting }
    let read = harness.makeQueue().submit(Fetch.get("/"))
    await harness.advance(by: .seconds(3599))
    #expect(!read.isFinished)
    await harness.advance(by: .seconds(2))
    try await read.output()
  }

  @Test func retryAfterRunsOutDuringSleep() async throws {
    let harness = Harness(replies: .success(.status(429, ["Retry-After": "40"])), .success(.ok))
    let read = harness.makeQueue().submit(Fetch.get("/"))
    await harness.sleep(for: .seconds(30))
    await harness.advance(by: .seconds(9))
    #expect(!read.isFinished)
    await harness.sleep(for: .seconds(2))
    try await read.output()
  }

  @Test func aWakeThatComesMuchTooLateRevealsASuspension() {
    var detector = SuspensionDetector()
    _ = detector.observe(100)
    #expect(detector.plan(wake: 120, isWatching: true) == 101)
    #expect(detector.observe(101.3).suspended == 0)
    _ = detector.plan(wake: 120, isWatching: true)
    #expect(detector.observe(111.3).suspended == 10)
    // Nothing waits, so nothing polls, and a long gap means nothing.
    #expect(detector.plan(wake: .infinity, isWatching: false) == .infinity)
    #expect(detector.observe(9000).suspended == 10)
  }
}
