import Dispatch
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverCache
import TideoverSupport
import TideoverTesting

/// What the cache does for one command costs the others nothing.
@Suite(.timeLimit(.minutes(2)))
struct SharingTests {
  private let folder: Folder
  private let harness: Harness = Harness()
  private let queue: CommandQueue

  init() throws {
    let folder = try Folder()
    self.folder = folder
    queue = harness.makeQueue { $0.cache = HTTPCache(folder: folder.url) }
  }

  @Test func thoseWhoShareARequestHoldNoSlot() async throws {
    let gate = Gate()
    harness.transport.script { request in
      if request.method == .get { try await gate.wait() }
      return .ok
    }
    let reads = queue.submit(20) { _ in .get("/slow") }
    await harness.settle()
    let write = queue.submit(Fetch.post("/pay"))
    await harness.settle()
    #expect(write.isFinished)
    gate.open()
    try await reads.allSucceed()
    #expect(harness.paths == ["/slow", "/pay"])
  }

  @Test func aLeadersFailureCountsAgainstNoFollower() async throws {
    let gate = Gate()
    let count = Locked(0)
    harness.transport.script { _ in
      guard count.increment() == 1 else { return .ok }
      try await gate.wait()
      return .status(404)
    }
    let leader = queue.submit(Fetch.get("/feed"))
    await harness.settle()
    let followers = queue.submit(20) { _ in .get("/feed") }
    await harness.settle()
    gate.open()
    #expect(try await leader.failure().response?.status == 404)
    try await followers.allSucceed()
    #expect(followers.allSatisfy { $0.attempts == 1 })
    #expect(harness.paths.count == 2)
  }

  @Test func everyFollowerEndsWhenEveryLeaderFails() async throws {
    harness.transport.script { _ in .status(404) }
    let failures = try await queue.submit(100) { _ in .get("/gone") }.failures()
    #expect(failures.allSatisfy { $0.response?.status == 404 })
    #expect(harness.paths.count == 100)
  }

  @Test func aFallbackThatIsSlowToDecodeHoldsUpOnlyItsOwnCommand() async throws {
    harness.transport.script { _ in .json("1", headers: ["ETag": "\"a\"", "Cache-Control": "max-age=0"]) }
    try await queue.run(Fetch.get("/feed"))
    harness.transport.script { .status($0.path == "/feed" ? 501 : 200) }
    let isDecoding = Locked(false)
    let mayFinish = DispatchSemaphore(value: 0)
    let request = Request<Int>.get("/feed").decoding { _, _ in
      isDecoding.exchange(true)
      return mayFinish.wait(timeout: .now() + 90) == .success ? 1 : 0
    }
    let slow = queue.submit(request.withAge(.staleOnFailure))
    try await eventually { isDecoding.current }
    try await queue.submit(Fetch.post("/pay")).output()
    mayFinish.signal()
    #expect(try await slow.output().value == 1)
  }

  @Test func withAgeForwardsTheReconcileStep() async throws {
    harness.transport.script { _ in throw TransportError.lostReply }
    let write = Request<Int>.post("/pay").reconciling { _ in .applied(7) }
    #expect(try await queue.submit(write.withAge()).output().value == 7)
  }

  @Test func settlingCoversLookupsStoresAndBackgroundRevalidation() async throws {
    harness.transport.script { [transport = harness.transport] _ in
      .json("\(transport.requests.count)", headers: ["Cache-Control": "max-age=1, stale-while-revalidate=999"])
    }
    for round in 1...50 {
      let handle = queue.submit(Request<Int>.get("/feed"))
      await harness.settle()
      #expect(try handle.promise.result?.get() == max(round - 1, 1))
      #expect(harness.paths.count == round)
      harness.clock.advance(by: .seconds(2))
    }
  }
}
