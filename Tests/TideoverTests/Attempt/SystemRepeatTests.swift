import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

/// Replies to requests that the system may have sent twice by itself.
struct SystemRepeatTests {
  private static let once: Fetch = Fetch.put("/note", json: [1]).with { $0.isRepeatable = false }

  /// Runs a request whose first reply follows a repeat, and whose later replies are `later`.
  private func run(_ request: Fetch, firstReply: HTTPResponse, later: HTTPResponse = .ok) async -> (
    handle: CommandHandle<Data>, sends: Int
  ) {
    var repeated = firstReply
    repeated.mayHaveBeenRepeated = true
    let harness = Harness(replies: .success(repeated), .success(later))
    let handle = harness.makeQueue { $0.coder.envelope = Envelope() }.submit(request)
    await harness.advance(by: .seconds(10))
    return (handle, harness.paths.count)
  }

  @Test(
    arguments: [
      .status(409), .status(412), .status(429), .status(408), .status(307, ["Location": "/other"]),
      .json(#"{"error":{"code":1}}"#),
    ] as [HTTPResponse])
  func aRefusalLeavesAnUnrepeatableWriteInDoubt(reply: HTTPResponse) async throws {
    let (handle, sends) = await run(Self.once, firstReply: reply)
    #expect(try await handle.failure().isWriteInDoubt)
    #expect(sends == 1)
  }

  @Test func aRejectedTokenDoesNotSendAnUnrepeatableWriteAgain() async throws {
    let server = TokenServer()
    let harness = Harness { request in
      var reply = server.reply(to: request)
      reply.mayHaveBeenRepeated = request.path == "/note"
      return reply
    }
    let store = MemoryCredentialStore(.bearer("expired", refreshToken: "r1", account: "A"))
    let authenticator = Authenticator(for: Harness.baseURL, store: store) { $0.refresh = server.oauth.refresh }
    let handle = harness.makeQueue { $0.authenticator = authenticator }.submit(Self.once)
    await harness.advance(by: .seconds(10))
    #expect(try await handle.failure().isWriteInDoubt)
    #expect(harness.paths.count { $0 == "/note" } == 1)
  }

  @Test func aSuccessIsASuccess() async throws {
    try await run(Self.once, firstReply: .ok).handle.output()
    try await run(Self.once, firstReply: .status(303, ["Location": "/result"])).handle.output()
    try await run(Fetch.delete("/note"), firstReply: .status(404)).handle.output()
  }

  @Test(arguments: [.status(429), .status(307, ["Location": "/other"])] as [HTTPResponse])
  func aRepeatableWriteGoesOnButItsDoubtSticks(reply: HTTPResponse) async throws {
    let (handle, sends) = await run(Fetch.put("/note", json: [1]), firstReply: reply, later: .status(409))
    #expect(try await handle.failure().isWriteInDoubt)
    #expect(sends == 2)
  }

  @Test func aKeyedEndpointCanSettleIt() async throws {
    let keyed = Fetch.post("/pay").with { $0.idempotency = Idempotency() }
    let replayed = await run(keyed, firstReply: .status(402, ["Idempotent-Replayed": "true"]))
    #expect(try await replayed.handle.failure().delivery == .refused)
    let stillRunning = await run(keyed, firstReply: .status(409))
    try await stillRunning.handle.output()
  }

  @Test func aReadIsUnaffected() async throws {
    #expect(try await run(Fetch.get("/"), firstReply: .status(404)).handle.failure().delivery == .refused)
  }
}
