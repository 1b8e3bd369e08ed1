import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct DeliveryTests {
  typealias Reply = Result<HTTPResponse, TransportError>

  @Test(
    arguments: [
      .failure(.lostReply), .failure(TransportError(.damagedReply, stage: .replying)),
      .failure(TransportError(.refused, stage: .sent)), .success(.status(500)), .success(.status(502)),
      .success(.status(503, ["Retry-After": "1"])), .success(.status(511)), .success(.status(304)),
      .success(.json(#"{"error":{"code":1}}"#, status: 500)), .success(.json("<html>")),
    ] as [Reply])
  func ambiguousWriteIsSentOnceAndIsUnknown(reply: Reply) async throws {
    let harness = Harness(replies: reply, .success(.ok))
    for kind in [IncidentKind.server, .offline] { harness.recovery.listen(for: kind) { _ in .retry } }
    var envelope = Envelope()
    envelope.routes["1"] = .server
    let handle = harness.makeQueue { $0.coder.envelope = envelope }.submit(Request<Int>.post("/pay"))
    await harness.advance(by: .seconds(10))
    #expect(try await handle.failure().isWriteInDoubt)
    #expect(harness.paths == ["/pay"])
  }

  @Test(
    arguments: [
      .failure(.refused), .failure(.offline), .success(.status(408)), .success(.status(425)), .success(.status(429)),
    ] as [Reply])
  func writeIsSentAgainWhenItCannotHaveLanded(reply: Reply) async throws {
    let harness = Harness(replies: reply, .success(.ok))
    let handle = harness.makeQueue().submit(Fetch.post("/pay", json: [1]))
    await harness.advance(by: .seconds(1))
    try await handle.output()
    #expect(harness.transport.requests.map(\.bodyText) == ["[1]", "[1]"])
  }

  @Test(arguments: [400, 401, 403, 404, 409, 422])
  func otherRefusalsAreFinal(status: Int) async throws {
    let failure = try await Harness(replies: .success(.status(status))).makeQueue().submit(Fetch.post("/")).failure()
    #expect(failure.delivery == .refused)
    #expect(failure.attempts == 1)
  }

  @Test(
    arguments: [
      (HTTPMethod.get, nil, 2), (.put, nil, 2), (.delete, nil, 2), (.patch, nil, 1),
      (HTTPMethod(rawValue: "LOCK"), nil, 1),
      (.post, true, 2), (.put, false, 1), (.get, false, 1),
    ] as [(HTTPMethod, Bool?, Int)])
  func repeatabilityFollowsTheMethodOrTheDeclaration(method: HTTPMethod, declared: Bool?, sends: Int) async throws {
    let harness = Harness(replies: .failure(.lostReply), .success(.ok))
    let handle = harness.makeQueue().submit(Fetch(HTTPRequest(method, "/")).with { $0.isRepeatable = declared })
    await harness.advance(by: .seconds(5))
    #expect(handle.isFinished)
    #expect(harness.paths.count == sends)
    #expect([handle].unknownCount == 2 - sends)
  }

  @Test(arguments: [.success(.status(403)), .success(.status(404)), .failure(.refused)] as [Reply])
  func unknownSticksThroughLaterFailures(later: Reply) async throws {
    let harness = Harness(replies: .failure(.lostReply), later)
    let handle = harness.makeQueue().submit(Fetch.put("/a").with { $0.deadline = .seconds(3) })
    await harness.advance(by: .seconds(3))
    #expect(try await handle.failure().delivery == .unknown)
  }

  @Test func goneSettlesADeleteInDoubtButNotAFirstAttempt() async throws {
    let harness = Harness(replies: .failure(.lostReply), .success(.status(404)))
    let queue = harness.makeQueue()
    let handle = queue.submit(Request<Void>.delete("/a"))
    await harness.advance(by: .seconds(1))
    try await handle.output()
    #expect(try await queue.submit(Request<Void>.delete("/a")).failure().delivery == .refused)
  }

  @Test func cancelOnALaterPromptLeavesALostReplyUnknown() async throws {
    let harness = Harness(replies: .failure(.lostReply), .failure(.refused))
    let prompt = harness.prompt(for: .server)
    let handle = harness.makeQueue().submit(Fetch.put("/transfers/1"))
    await harness.advance(by: .seconds(3))
    try await prompt.answer(.cancel, in: harness)
    let failure = try await handle.failure()
    #expect(failure.delivery == .unknown)
    #expect(failure.wasShown)
  }

  @Test func lostConnectionRetriesTheReadAndLeavesTheWriteUnknown() async throws {
    let harness = Harness(replies: .failure(.lostReply), .failure(.lostReply), .success(.ok))
    let prompts = [harness.prompt(for: .offline), harness.prompt(for: .server)]
    let queue = harness.makeQueue()
    queue.pause()
    let read = queue.submit(Fetch.get("/a"))
    let write = queue.submit(Fetch.post("/b"))
    queue.resume()
    await harness.advance(by: .seconds(10))
    try await read.output()
    #expect(try await write.failure().delivery == .unknown)
    #expect(harness.paths.sorted() == ["/a", "/a", "/b"])
    #expect(prompts.allSatisfy { $0.incidents.isEmpty })
  }

  @Test(arguments: [301, 302, 303], [.success(.status(401)), .success(.status(404)), .failure(.refused)] as [Reply])
  func failedFetchAfterARedirectedWriteLeavesItUnknown(status: Int, fetch: Reply) async throws {
    let harness = Harness(replies: .success(.status(status, ["Location": "/receipt"])), fetch)
    let handle = harness.makeQueue().submit(Fetch.post("/pay", json: 1).with { $0.deadline = .seconds(3) })
    await harness.advance(by: .seconds(3))
    #expect(try await handle.failure().delivery == .unknown)
    #expect(
      harness.transport.requests.dropFirst().allSatisfy { $0.method == .get && $0.body == nil && $0.path == "/receipt" }
    )
  }

  @Test func onlyTheFetchAfterARedirectedWriteIsRetried() async throws {
    let harness = Harness(replies: .success(.status(303, ["Location": "r"])), .success(.status(503)), .success(.ok))
    let handle = harness.makeQueue().submit(Fetch.post("/a/pay"))
    await harness.advance(by: .seconds(1))
    try await handle.output()
    #expect(harness.paths == ["/a/pay", "/a/r", "/a/r"])
  }

  @Test(arguments: [false, true])
  func writeRedirectedElsewhereIsUnknownUnlessItOptsIn(optsIn: Bool) async throws {
    let harness = Harness(replies: .success(.status(302, ["Location": "https://portal.example/"])), .success(.ok))
    let request = Fetch.post("/pay").header("X-Key", "k").with { $0.fetchesResultFromOtherOrigins = optsIn }
    let handle = harness.makeQueue().submit(request)
    try await eventually { handle.isFinished }
    #expect([handle].unknownCount == (optsIn ? 0 : 1))
    #expect(harness.transport.requests.map { $0.headers["X-Key"] } == (optsIn ? ["k", nil] : ["k"]))
  }

  @Test(arguments: [("/loop", 21), ("http://api.example/", 1), ("file:///etc/passwd", 1), ("https://a b/", 1)])
  func badRedirectsFailAtOnce(location: String, requests: Int) async throws {
    let harness = Harness(replies: .success(.status(302, ["Location": location])))
    let failure = try await harness.makeQueue().submit(Fetch.get("/")).failure()
    #expect(failure.kind == .redirect)
    #expect(harness.paths.count == requests)
  }

  struct Wrapper: Middleware {
    let body: @Sendable (MiddlewareContext) async throws -> HTTPResponse

    func intercept(_ context: MiddlewareContext) async throws -> HTTPResponse { try await body(context) }
  }

  @Test func middlewareRunsOutermostFirst() async throws {
    let harness = Harness()
    let queue = harness.makeQueue { configuration in
      configuration.middleware = ["a", "b"].map { name in
        Wrapper { context in
          var request = context.request
          request.headers.add("Via", name)
          var response = try await context.proceed(with: request)
          response.body += Data(name.utf8)
          return response
        }
      }
    }
    #expect(try await queue.run(Request<String>.get("/")) == "ba")
    #expect(harness.transport.requests.first?.headers["Via"] == "a, b")
  }

  @Test(arguments: 0..<3)
  func middlewareCannotDoubleAWriteOrHideItsDoubt(variant: Int) async throws {
    let harness = Harness(replies: .success(.status(500)))
    let wrapper = Wrapper { context in
      _ = try await context.proceed(with: context.request)
      if variant == 0 { return try await context.proceed(with: context.request) }
      if variant == 1 { throw TransportError.refused }
      return .status(429)
    }
    let handle = harness.makeQueue { $0.middleware = [wrapper] }.submit(Fetch.post("/"))
    await harness.advance(by: .seconds(5))
    #expect(try await handle.failure().delivery == .unknown)
    #expect(harness.paths.count == 1)
  }

  @Test func middlewareThatIgnoresCancellationCannotHangOrSendLate() async throws {
    let harness = Harness()
    let entered = Locked(0)
    let release = Promise<Void>()
    let stubborn = Wrapper { context in
      entered.increment()
      try await release.value
      defer { entered.increment() }
      return try await context.proceed(with: context.request)
    }
    let handle = harness.makeQueue { $0.middleware = [stubborn] }.submit(Fetch.post("/"))
    try await eventually { entered.current == 1 }
    handle.cancel()
    await #expect(throws: CancellationError.self) { try await handle.output() }
    release.resolve(.success(()))
    try await eventually { entered.current == 2 }
    #expect(harness.paths.isEmpty)
  }
}
