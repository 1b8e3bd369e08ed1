import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

struct OfflineRecoveryTests {
  private func offlineHarness() -> Harness {
    let harness = Harness(replies: .failure(.offline))
    harness.connectivity.status = .offline
    return harness
  }

  @Test func oneNoticeCoversTheOutageAndCommandsResumeAtOnce() async throws {
    let harness = offlineHarness()
    let notice = harness.prompt(for: .offline)
    let server = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    var handles = queue.submit(10) { .post("/\($0)") }
    await harness.advance(by: .seconds(3))
    let incident = try await notice.appears()
    try await notice.answer(.keepWaiting, in: harness)
    handles += queue.submit(10) { .get("https://other.example/\($0)") }
    handles += queue.submit(20) { .get("https://cdn.example/\($0)").with { $0.isExplicit = false } }
    await harness.advance(by: .seconds(10))
    #expect(incident.waitingCount == 20)
    harness.heal()
    harness.connectivity.status = NetworkStatus(interface: .cellular)
    try await handles.allSucceed()
    try await eventually { incident.waitingCount == 0 }
    #expect(notice.incidents.count == 1)
    #expect(server.incidents.isEmpty)
  }

  @Test func aLaterOutageGetsANewNotice() async throws {
    let harness = offlineHarness()
    let notice = harness.prompt(for: .offline)
    let queue = harness.makeQueue()
    let first = queue.submit(Fetch.get("/"))
    await harness.advance(by: .seconds(3))
    try await notice.answer(.cancel, in: harness)
    #expect(try await first.failure().kind == .noNetwork)
    let second = queue.submit(Fetch.get("/"))
    await harness.advance(by: .seconds(5))
    #expect(notice.incidents.count == 1)
    harness.heal()
    harness.connectivity.status = NetworkStatus(interface: .wifi)
    try await second.output()
    harness.transport.script { _ in throw TransportError.offline }
    harness.connectivity.status = .offline
    queue.submit(Fetch.get("/"))
    await harness.advance(by: .seconds(3))
    try await notice.appears(2)
    queue.cancelAll()
  }

  @Test func monitorSaysDownButTheServerAnswers() async throws {
    let harness = offlineHarness()
    harness.heal()
    try await harness.makeQueue().submit(20) { .post("/\($0)") }.allSucceed()
  }

  @Test func monitorSaysUpButNothingConnectsUntilATimedProbeDoes() async throws {
    let harness = Harness(replies: .failure(.offline))
    let notice = harness.prompt(for: .offline)
    let handles = harness.makeQueue().submit(20) { .post("/\($0)") }
    await harness.advance(by: .seconds(10))
    #expect(try await notice.appears().waitingCount == 20)
    #expect(harness.paths.count < 22)
    harness.heal()
    await harness.advance(by: .seconds(3))
    try await handles.allSucceed()
  }

  @Test(
    arguments: [
      ("http://127.0.0.1:1/", false, .failure(.offline), IncidentKind.server),
      ("http://localhost/", false, .failure(TransportError(.timeout, stage: .notSent)), .server),
      ("http://127.0.0.1:1/", true, .success(.status(511)), .offline),
      ("/", false, .failure(TransportError(.dns, stage: .notSent)), .offline),
      ("/", true, .failure(TransportError(.dns, stage: .notSent)), .server), ("/", false, .failure(.refused), .server),
    ] as [(String, Bool, DeliveryTests.Reply, IncidentKind)])
  func theCauseIsNamedByResultAndMonitor(url: String, isOnline: Bool, reply: DeliveryTests.Reply, kind: IncidentKind)
    async throws
  {
    let harness = Harness(replies: reply)
    if !isOnline { harness.connectivity.status = .offline }
    let right = harness.prompt(for: kind)
    let wrong = harness.prompt(for: kind == .server ? .offline : .server)
    let handle = harness.makeQueue().submit(Fetch.get(url))
    await harness.advance(by: .seconds(5))
    try await right.appears()
    #expect(wrong.incidents.isEmpty)
    handle.cancel()
  }

  @Test func implicitCommandsNeverPrompt() async throws {
    let harness = offlineHarness()
    let notice = harness.prompt(for: .offline)
    let handles = harness.makeQueue().submit(20) { .get("/\($0)").with { $0.isExplicit = false } }
    await harness.advance(by: .seconds(31))
    #expect(try await handles.failures().allSatisfy { $0.kind == .noNetwork })
    #expect(notice.incidents.isEmpty)
  }

  @Test func aCommandThatDeclinesTheNetworkWaitsForAnother() async throws {
    let harness = Harness()
    var metered = NetworkStatus(interface: .cellular)
    metered.isExpensive = true
    metered.isConstrained = true
    harness.connectivity.status = metered
    let queue = harness.makeQueue()
    let frugal = [
      queue.submit(Fetch.get("/a").with { $0.allowsExpensiveNetwork = false }),
      queue.submit(Fetch.get("/b").with { $0.allowsConstrainedNetwork = false }),
    ]
    let implicit = queue.submit(
      Fetch.get("/c").with {
        $0.allowsExpensiveNetwork = false
        $0.isExplicit = false
      })
    try await queue.run(Fetch.get("/now"))
    await harness.advance(by: .seconds(600))
    #expect(try await implicit.failure().kind == .networkDeclined && harness.paths == ["/now"])
    harness.connectivity.status = NetworkStatus(interface: .wifi)
    try await frugal.allSucceed()
  }
}
