import TestSupport
import Testing
import Tideover
import TideoverTesting
import TideoverUI

@MainActor
struct InvalidationTests {
  private let server: CountingServer
  private var harness: Harness { server.harness }

  init() throws { server = try CountingServer() }

  @Test func aWriteRefreshesWhatIsOnScreenWithoutAFlickerOfItsPhase() async throws {
    let number = await server.screen()
    let gate = Gate()
    server.serve(behind: gate)
    try await server.queue.run(server.write)
    await harness.advance(by: .seconds(4))
    #expect(number.phase == .fresh)
    #expect(number.isRefreshing)
    await harness.advance(by: .seconds(1))
    #expect(number.phase == .stale)
    gate.open()
    await harness.settle()
    #expect(number.value == 2)
    #expect(number.phase == .fresh)
  }

  @Test func whatIsOffScreenIsStaleByTheTimeTheWriteReturns() async throws {
    let number = await server.screen()
    number.disappear()
    try await server.queue.run(server.write)
    #expect(number.phase == .stale)
    number.appear()
    #expect(number.phase == .stale)
    await harness.settle()
    #expect(number.value == 2)
  }

  @Test(
    arguments: [(.success(.status(422)), 1), (.failure(.lostReply), 2), (.success(.status(500)), 2)]
      as [(Result<HTTPResponse, TransportError>, Int)])
  func aFailedWriteCountsOnlyIfItMayHaveLanded(result: Result<HTTPResponse, TransportError>, expected: Int) async {
    let number = await server.screen()
    number.disappear()
    harness.transport.script { _ in try result.get() }
    _ = await server.queue.submit(server.write).result
    server.serve()
    number.appear()
    await harness.advance(by: .seconds(5))
    #expect(number.value == expected)
  }

  @Test func aWriteThatEndsInDoubtInvalidatesOnce() async {
    harness.transport.script { _ in throw TransportError.lostReply }
    _ = await server.queue.submit(server.write).result
    #expect(harness.recovery.changeLog.count == 1)
  }

  @Test func aWriteToItsOwnURLCountsAndOneWithOtherTopicsDoesNot() async throws {
    let number = await server.screen()
    try await server.queue.run(Request<Void>.post("/elsewhere").with { $0.topics = ["number 7"] })
    await harness.settle()
    #expect(number.value == 1)
    try await server.queue.run(Request<Void>.put("/number"))
    await harness.settle()
    #expect(number.value == 2)
  }

  @Test func aWriteOnAnotherQueueOfTheCenterCounts() async throws {
    let number = await server.screen()
    try await harness.makeQueue().run(server.write)
    await harness.settle()
    #expect(number.value == 2)
  }

  @Test func aReadThatAWriteHasOvertakenShowsAsStaleAndIsFollowedByAnother() async throws {
    let early = Gate()
    let late = Gate()
    server.serve(behind: early)
    let number = await server.screen()
    try await server.queue.run(server.write)
    server.serve(behind: late)
    early.open()
    await harness.settle()
    #expect(number.value == 1)
    #expect(number.phase == .stale)
    late.open()
    await harness.settle()
    #expect(number.value == 2)
    #expect(number.phase == .fresh)
  }

  @Test func aRefreshAfterAnyWriteDoesNotJoinAnEarlierRead() async throws {
    let early = Gate()
    server.serve(behind: early)
    let number = await server.screen()
    try await server.queue.run(Request<Void>.post("/names-no-topic"))
    server.serve()
    await number.refresh()
    early.open()
    await harness.settle()
    #expect(number.value == 2)
  }

  @Test func aBurstCausesOneReadAndOneMoreAfterIt() async {
    let number = await server.screen()
    let gate = Gate()
    server.serve(behind: gate)
    for _ in 0..<200 {
      server.queue.invalidate(["number"])
      await harness.settle()
    }
    #expect(server.reads == 2)
    gate.open()
    await harness.advance(by: .seconds(10))
    #expect(server.reads == 3)
    #expect(number.phase == .fresh)
  }

  @Test func aFailedRereadNeitherPromptsNorLoops() async {
    let prompt = harness.prompt(for: .server)
    let number = await server.screen()
    harness.transport.script { _ in throw TransportError.refused }
    server.queue.invalidate(["number"])
    await harness.advance(by: .seconds(40))
    #expect(!number.isRefreshing)
    #expect(number.phase == .stale)
    #expect(number.value == 1)
    #expect(prompt.incidents.isEmpty)
  }

  @Test func aStoredReplyThatWasInvalidatedIsStaleWhateverTheLifetime() async throws {
    try await server.queue.run(server.number)
    try await server.queue.run(server.write)
    server.serve(behind: Gate())
    let number = await server.screen(lifetime: .seconds(600))
    #expect(number.value == 1)
    #expect(number.phase == .stale)
  }
}
