import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

/// `Harness.settle` waits for all of the library's work, however long that takes, and for nothing else.
struct SettleTests {
  @Test func itWaitsForAScriptThatTakesRealTime() async throws {
    let harness = Harness { _ in
      try await Task.sleep(for: .milliseconds(50))
      return .ok
    }
    let handles = harness.makeQueue { $0.maxConcurrentCommands = 1 }.submit(3) { .get("/\($0)") }
    await harness.settle()
    #expect(handles.allSatisfy { $0.isFinished })
  }

  @Test func itWaitsForARefreshAndTheCommandsBehindIt() async throws {
    let server = TokenServer()
    let harness = Harness { server.reply(to: $0) }
    let store = MemoryCredentialStore(.bearer("expired", refreshToken: "r1", account: "A"))
    let authenticator = Authenticator(for: Harness.baseURL, store: store) { $0.refresh = server.oauth.refresh }
    let handles = harness.makeQueue { $0.authenticator = authenticator }.submit(20) { .get("/\($0)") }
    await harness.settle()
    #expect(handles.allSatisfy { $0.isFinished })
  }

  @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
  @Test(arguments: [false, true])
  func itWaitsForAListenersAnswerAndWhatFollows(isOnMainActor: Bool) async throws {
    for _ in 0..<50 {
      let harness = Harness { _ in throw TransportError.lostReply }
      harness.recovery.listen(for: .uncertain) { _ in
        guard isOnMainActor else { return .cancel }
        return await MainActor.run { .cancel }
      }
      let handle = harness.makeQueue().submit(Fetch.post("/"))
      await harness.settle()
      #expect(handle.isFinished)
    }
  }

  @Test func aListenerThatWaitsForTheUserIsNotWaitedFor() async throws {
    let harness = Harness { _ in throw TransportError.lostReply }
    let taps = AsyncStream.makeStream(of: Incident.Answer.self)
    harness.recovery.listen(for: .uncertain) { _ in await taps.stream.first { _ in true } ?? .cancel }
    let handle = harness.makeQueue().submit(Fetch.post("/"))
    await harness.settle()
    #expect(harness.recovery.tracker.nextIdleMoment().result != nil, "or settling has only given up")
    taps.continuation.yield(.applied)
    try await handle.output()
  }
}
