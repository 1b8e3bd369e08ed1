import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

/// Trouble in one place is not passed on: to other endpoints, to a slow link, or to a server that asks for less.
struct FairnessTests {
  /// Counts the requests that a script has in flight.
  private final class Crowd: Sendable {
    private let counts: Locked<(now: Int, peak: Int)> = Locked((0, 0))

    var now: Int { counts.current.now }

    /// The most at once since the last call.
    func takePeak() -> Int {
      counts.withLock { counts in
        defer { counts.peak = counts.now }
        return counts.peak
      }
    }

    func hold(for time: Duration, on clock: ManualClock) async throws {
      counts.withLock { $0 = ($0.now + 1, max($0.peak, $0.now + 1)) }
      defer { counts.withLock { $0.now -= 1 } }
      let gate = Gate()
      let alarm = clock.schedule(at: clock.now + time, gate.open)
      defer { alarm.cancel() }
      try await gate.wait()
    }
  }

  private let harness: Harness = Harness()
  private let crowd: Crowd = Crowd()

  @Test(arguments: [500, 503, 429])
  func failingReadsDoNotRationWritesElsewhere(status: Int) async throws {
    harness.transport.script { .status($0.path.hasPrefix("/reports") ? status : 200) }
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    _ = queue.submit(20) { .get("/reports/\($0)") }
    let writes = queue.submit(50) { .post("/pay/\($0)") }
    await harness.advance(by: .seconds(1))
    #expect(writes.allSatisfy { $0.isFinished })
    try await writes.allSucceed()
    #expect(prompt.incidents.isEmpty)
  }

  @Test func aPaymentGoesAtOnceWhileAnotherEndpointIsDown() async throws {
    harness.transport.script { .status($0.path == "/feed" ? 503 : 200) }
    let queue = harness.makeQueue()
    queue.submit(Fetch.get("/feed"))
    await harness.advance(by: .seconds(10))
    let payment = queue.submit(Fetch.post("/pay"))
    await harness.advance(by: .seconds(1))
    #expect(payment.isFinished)
    try await payment.output()
    #expect(harness.transport.requests.filter { $0.path == "/pay" }.map(\.method) == [.options, .post])
  }

  @Test func aFailingEndpointKeepsToItsShareOfTheSlots() async throws {
    harness.transport.script { [crowd, clock = harness.clock] _ in
      try await crowd.hold(for: .milliseconds(500), on: clock)
      return .status(500)
    }
    _ = harness.makeQueue().submit(100) { .get("/reports/\($0)") }
    await harness.advance(by: .seconds(2))
    _ = crowd.takePeak()
    await harness.advance(by: .seconds(5))
    #expect(crowd.takePeak() == 2)
  }

  @Test func hangingReadsGiveTheirSlotsToOthersAndAreNotCountedForIt() async throws {
    let gate = Gate()
    harness.transport.script { request in
      if request.path.hasPrefix("/reports") { try await gate.wait() }
      return .ok
    }
    let queue = harness.makeQueue()
    let reads = queue.submit(20) { .get("/reports/\($0)") }
    let writes = queue.submit(50) { .post("/pay/\($0)") }
    await harness.advance(by: .seconds(6))
    #expect(writes.allSatisfy { $0.isFinished })
    try await writes.allSucceed()
    gate.open()
    try await reads.allSucceed()
    #expect(reads.allSatisfy { $0.attempts == 1 })
  }

  @Test func aSlowEndpointKeepsEverySlotThatNobodyElseWants() async throws {
    harness.transport.script { [crowd, clock = harness.clock] _ in
      try await crowd.hold(for: .seconds(15), on: clock)
      return .ok
    }
    let reads = harness.makeQueue().submit(16) { .get("/reports/\($0)") }
    await harness.advance(by: .seconds(30))
    try await reads.allSucceed()
    #expect(harness.paths.count == 16)
  }

  @Test func aHangingWriteIsNeverCutForItsSlot() async throws {
    let gate = Gate()
    harness.transport.script { request in
      if request.method == .put { try await gate.wait() }
      return .ok
    }
    let queue = harness.makeQueue()
    let writes = queue.submit(8) { .put("/notes/\($0)") }
    let read = queue.submit(Fetch.get("/feed"))
    await harness.advance(by: .seconds(15))
    gate.open()
    try await (writes + [read]).allSucceed()
    #expect(harness.paths.count == 9)
  }

  @Test func aBare429ShrinksConcurrencyAndItGrowsBack() async throws {
    let isThrottling = Locked(true)
    harness.transport.script { [crowd, clock = harness.clock] _ in
      try await crowd.hold(for: .milliseconds(50), on: clock)
      return .status(isThrottling.current ? 429 : 200)
    }
    let handles = harness.makeQueue().submit(300) { .post("/pay/\($0)") }
    await harness.advance(by: .seconds(3))
    #expect(harness.paths.count < 80)
    isThrottling.exchange(false)
    _ = crowd.takePeak()
    await harness.advance(by: .milliseconds(200))
    // One more for each round of 50 ms.
    #expect(crowd.takePeak() <= 4)
    await harness.advance(by: .seconds(10))
    #expect(crowd.takePeak() == 8)
    try await handles.allSucceed()
  }

  @Test func optionsCarriesNothingOfTheWriteButItsURL() async throws {
    harness.transport.script { _ in .status(503) }
    let store = MemoryCredentialStore(.bearer("secret", account: "A"))
    let queue = harness.makeQueue { configuration in
      configuration.maxConcurrentCommands = 1
      configuration.headers = ["User-Agent": "Bank", "X-Api-Key": "secret"]
      configuration.authenticator = Authenticator(for: Harness.baseURL, store: store)
    }
    _ = queue.submit(3) { _ in Fetch.post("/pay", json: ["amount": 1]).header("X-Account", "secret") }
    await harness.advance(by: .seconds(1))
    let probe = try #require(harness.transport.requests.first { $0.method == .options })
    #expect(probe.path == "/pay")
    #expect(probe.headers == ["User-Agent": "Bank"])
    #expect(probe.body == nil)
  }

  @Test(arguments: [200, 301, 401, 404, 405, 501])
  func anyReplyToOptionsLetsAWriteTry(status: Int) async throws {
    harness.transport.script { _ in .status(503) }
    let writes = harness.makeQueue { $0.maxConcurrentCommands = 1 }.submit(10) { .post("/pay/\($0)") }
    await harness.advance(by: .seconds(10))
    harness.transport.script { $0.method == .options ? .status(status, ["Location": "/elsewhere"]) : .ok }
    await harness.advance(by: .seconds(3))
    #expect(writes.allSatisfy { $0.isFinished })
    #expect(writes.unknownCount == 2)
    #expect(!harness.paths.contains("/elsewhere"))
  }

  @Test func aGatewayThatAnswersOptionsItselfBurnsOnlyAHandfulOfWrites() async throws {
    harness.transport.script { .status($0.method == .options ? 204 : 503) }
    let prompt = harness.prompt(for: .server)
    let writes = harness.makeQueue { $0.maxConcurrentCommands = 1 }.submit(50) { .post("/pay/\($0)") }
    await harness.advance(by: .seconds(600))
    #expect((3...9).contains(writes.unknownCount))
    harness.heal()
    try await prompt.answer(.retry, in: harness)
    #expect(writes.allSatisfy { $0.isFinished })
  }

  @Test func writesResumeEvenIfAFirewallDropsOptions() async throws {
    harness.transport.script { _ in .status(503) }
    _ = harness.prompt(for: .server)
    let writes = harness.makeQueue { $0.maxConcurrentCommands = 1 }.submit(10) { .post("/pay/\($0)") }
    await harness.advance(by: .seconds(10))
    harness.transport.script { request in
      guard request.method != .options else { throw TransportError.lostReply }
      return .ok
    }
    await harness.advance(by: RecoveryPolicy().maxWriteProbeInterval + .seconds(10))
    #expect(writes.allSatisfy { $0.isFinished })
    #expect(writes.unknownCount == 2)
  }

  @Test func aLateReplyToAnOlderRequestDoesNotMakeAnOutageTheCommandsOwn() async throws {
    let gate = Gate()
    harness.transport.script { request in
      guard request.path == "/old" else { return .status(503) }
      try await gate.wait()
      return .ok
    }
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let old = queue.submit(Fetch.get("/old"))
    let lone = queue.submit(Fetch.get("/new"))
    await harness.settle()
    gate.open()
    try await old.output()
    await harness.advance(by: .seconds(30))
    #expect(!lone.isFinished)
    #expect(prompt.incidents.count == 1)
  }
}
