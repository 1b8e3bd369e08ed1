import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

/// What the queue makes of a link that changes, goes silent or is slow.
struct LinkTests {
  private let gate: Gate
  private let harness: Harness

  init() {
    let gate = Gate()
    self.gate = gate
    harness = Harness { _ in
      try await gate.wait()
      return .ok
    }
  }

  @Test func anyNumberOfAddressChangesCostsNoAttemptAndNoPrompt() async throws {
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let handles = [queue.submit(Fetch.get("/read")), queue.submit(Fetch.put("/put"))]
    for _ in 0..<20 {
      await harness.changeAddress()
      await harness.advance(by: .seconds(5))
    }
    gate.open()
    try await handles.allSucceed()
    #expect(handles.map(\.attempts) == [1, 1])
    #expect(harness.paths.count == 42)
    #expect(prompt.incidents.isEmpty)
  }

  @Test func writesStrandedByAnAddressChangeDoNotMakeTheServerLookDown() async throws {
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let stranded = queue.submit(4) { .post("/\($0)") }
    await harness.changeAddress()
    gate.open()
    await harness.advance(by: .seconds(20))
    #expect(stranded.unknownCount == 4)
    try await queue.submit(Fetch.post("/next")).output()
    #expect(prompt.incidents.isEmpty)
  }

  @Test func aRestartedWriteIsStillInDoubt() async throws {
    let write = harness.makeQueue().submit(Fetch.put("/put"))
    await harness.settle()
    harness.transport.script { _ in .status(403) }
    await harness.changeAddress()
    #expect(try await write.failure().delivery == .unknown)
  }

  @Test(arguments: [true, false])
  func silenceRestartsAReadAndNeverAnUnrepeatableWrite(pathReturns: Bool) async throws {
    let queue = harness.makeQueue()
    let read = queue.submit(Fetch.get("/read"))
    let write = queue.submit(Fetch.post("/pay"))
    await harness.settle()
    harness.link.silenceConnections()
    gate.open()
    await harness.advance(by: .seconds(3))
    try await read.output()
    #expect(!write.isFinished)
    if pathReturns { harness.link.restoreConnections() }
    await harness.advance(by: .seconds(20))
    #expect(write.isFinished)
    #expect([write].unknownCount == (pathReturns ? 0 : 1))
    #expect(harness.paths.sorted() == ["/pay", "/read", "/read"])
  }

  @Test func aCommandWhoseConnectionsKeepLookingSilentIsLeftToFinish() async throws {
    let read = harness.makeQueue().submit(Fetch.get("/"))
    for _ in 0..<5 {
      await harness.settle()
      harness.link.silenceConnections()
      await harness.advance(by: .seconds(3))
    }
    harness.link.restoreConnections()
    gate.open()
    try await read.output()
    #expect(harness.paths.count == 3)
  }

  @Test func aServerThatRefusesEveryStreamIsAnOutageAndNoLoop() async throws {
    harness.transport.script { _ in throw TransportError(.connectionRetired, stage: .notSent) }
    let prompt = harness.prompt(for: .server)
    let write = harness.makeQueue().submit(Fetch.post("/pay"))
    await harness.advance(by: .seconds(5))
    try await prompt.answer(.cancel, in: harness)
    #expect(try await write.failure().delivery == .notSent)
    #expect(harness.paths.count < 15)
  }

  @Test(arguments: [(1000, true), (400, false)], [true, false])
  func theDefaultTimeoutSparesOneKilobyteASecond(link: (rate: Int, isSpared: Bool), isUpload: Bool) async throws {
    let body = Data(count: 40_000)
    harness.transport.script { _ in HTTPResponse(status: 200, body: isUpload ? Data() : body) }
    harness.link.bytesPerSecond = link.rate
    let write = harness.makeQueue().submit(Fetch.post("/", body: isUpload ? .data(body) : nil))
    await harness.advance(by: .seconds(41))
    #expect(write.isFinished)
    #expect([write].unknownCount == (link.isSpared ? 0 : 1))
  }

  @Test func aFastStartBuysNoLongStall() async throws {
    harness.link.bytesPerSecond = 1_000_000
    let write = harness.makeQueue().submit(Fetch.post("/", body: .data(Data(count: 60_000))))
    await harness.advance(by: .seconds(21))
    #expect(try await write.failure().kind == .timeout)
  }

  @Test(arguments: [true, false], [(40_000, false), (70_000, true)])
  func aTimeoutThatTheAppSetIsHardUnlessTheBodyIsStreamed(isOnQueue: Bool, body: (size: Int, isStreamed: Bool))
    async throws
  {
    harness.heal()
    harness.link.bytesPerSecond = 1500
    let queue = harness.makeQueue { if isOnQueue { $0.timeout = .seconds(20) } }
    let request = Fetch.post("/", body: .data(Data(count: body.size)))
    let write = queue.submit(request.with { if !isOnQueue { $0.timeout = .seconds(20) } })
    await harness.advance(by: .seconds(50))
    #expect(write.isFinished)
    #expect([write].unknownCount == (body.isStreamed ? 0 : 1))
  }

  private final class Listening: Transport {
    let changes: Locked<[NetworkChange]> = Locked([])

    func send(_ context: TransportContext) async throws -> HTTPResponse {
      .status(200, ["Repeatable": "\(context.isRepeatable)"])
    }

    func networkChanged(_ change: NetworkChange) { changes.append(change) }
  }

  @Test func anAppsTransportHearsOfEachChangeOnceAndKnowsWhatItMayEnd() async throws {
    let transport = Listening()
    let queues = (0..<3).map { _ in harness.makeQueue { $0.transport = transport } }
    harness.connectivity.status = .offline
    #expect(transport.changes.current.map(\.previous.isOnline) == [true])
    #expect(transport.changes.current.map(\.current.isOnline) == [false])
    #expect(try await queues[0].run(Request<HTTPResponse>.get("/")).headers["Repeatable"] == "true")
    #expect(try await queues[0].run(Request<HTTPResponse>.post("/")).headers["Repeatable"] == "false")
  }
}
