import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct MetricsTests {
  private func metrics(of count: Int, on queue: CommandQueue, _ run: () async throws -> Void) async throws
    -> [AttemptMetrics]
  {
    let events = queue.events
    try await run()
    var found: [AttemptMetrics] = []
    for await event in events where event.kind == .attemptEnded {
      found.append(try #require(event.metrics))
      if found.count == count { break }
    }
    return found
  }

  @Test func theTimeInTheQueueCountsFromSubmissionOrTheLastAttempt() async throws {
    let harness = Harness(replies: .success(.status(429, ["Retry-After": "3"])), .success(.ok))
    let queue = harness.makeQueue()
    let found = try await metrics(of: 2, on: queue) {
      queue.pause()
      queue.submit(Fetch.get("/a"))
      await harness.advance(by: .seconds(7))
      queue.resume()
      await harness.advance(by: .seconds(10))
    }
    #expect(found.map(\.timeInQueue.components.seconds) == [7, 3])
  }

  @Test(arguments: [SystemTransport() as any Transport, URLSessionTransport()])
  func eachHopOfAnAttemptIsMeasured(transport: any Transport) async throws {
    let server = try LoopbackServer { .respond($0.path == "/a" ? .status(303, ["Location": "/b"]) : .json("[1,2]")) }
    let queue = CommandQueue(baseURL: server.url) { $0.transport = transport }
    let found = try await metrics(of: 1, on: queue) { try await queue.run(Fetch.post("/a", body: .text("abc"))) }
    #expect(found[0].exchanges.map(\.sentBytes) == [3, 0])
    #expect(found[0].exchanges.map(\.receivedBytes) == [0, 5])
    #expect(found[0].exchanges.allSatisfy { $0.firstByte != nil })
  }

  #if os(Linux)
  @Test(.needs("nginx")) func onlyANewConnectionHasTimesForConnecting() async throws {
    let server = try await ExternalServer.nginx(listen: "ssl http2")
    let queue = CommandQueue(baseURL: server.url("https")) {
      $0.transport = CurlTransport { $0.authorityFile = server.authority }
    }
    let found = try await metrics(of: 2, on: queue) { for _ in 0..<2 { try await queue.run(Fetch.get("/1k")) } }
    let exchanges = found.flatMap(\.exchanges)
    #expect(exchanges.map(\.isConnectionReused) == [false, true])
    #expect(exchanges.map { [$0.dns, $0.connect, $0.tls].compactMap { $0 }.count } == [3, 0])
    #expect(exchanges.map(\.version) == ["HTTP/2", "HTTP/2"])
    #expect(exchanges.map(\.receivedBytes) == [1024, 1024])
  }
  #endif

  @Test func aWaitingCommandSaysWhyAndUntilWhen() async throws {
    let harness = Harness { _ in .status(503, ["Retry-After": "30"]) }
    let queue = harness.makeQueue()
    let first = queue.submit(Fetch.get("/a"))
    let second = queue.submit(Fetch.get("/b"), after: [first])
    await harness.advance(by: .seconds(10))
    #expect(first.currentWait?.reason == .retryAfter)
    #expect(first.currentWait?.until == harness.clock.date + 20)
    #expect(second.currentWait?.reason == .prerequisite)
    #expect(second.currentWait?.until == nil)
    queue.pause()
    #expect(first.currentWait?.reason == .paused)
    first.cancel()
    #expect(first.currentWait == nil)
  }

  @Test func eachKindOfTroubleIsItsOwnReason() async throws {
    func wait(isOnline: Bool = true, after result: Result<HTTPResponse, TransportError>) async -> CommandWait? {
      let harness = Harness(replies: result)
      if !isOnline { harness.connectivity.status = .offline }
      let auth = Authenticator(for: Harness.baseURL, store: MemoryCredentialStore(.bearer("t", account: "A")))
      let handle = harness.makeQueue { $0.authenticator = auth }.submit(Fetch.get("/a"))
      await harness.advance(by: .seconds(5))
      return handle.currentWait
    }
    #expect(await wait(after: .success(.status(500)))?.reason == .backoff)
    #expect(await wait(after: .success(.status(401)))?.reason == .login)
    #expect(await wait(after: .failure(.refused))?.reason == .server)
    #expect(await wait(after: .failure(.refused))?.until != nil)
    #expect(await wait(isOnline: false, after: .failure(.offline))?.reason == .offline)
  }
}
