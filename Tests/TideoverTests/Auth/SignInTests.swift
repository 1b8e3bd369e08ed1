import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

/// An API and its token endpoint. Access token `aN` and refresh token `rN` are valid for generation N.
final class TokenServer: Sendable {
  let generation: Locked<Int> = Locked(1)
  let oauth: OAuth2 = OAuth2(tokenURL: Harness.baseURL.appendingPathComponent("token"))

  func reply(to request: HTTPRequest) -> HTTPResponse {
    guard request.path == "/token" else {
      return .status(request.headers["Authorization"] == "Bearer a\(generation.current)" ? 200 : 401)
    }
    guard request.bodyText.hasSuffix("=r\(generation.current)") || request.bodyText.hasSuffix("=right") else {
      return .json(#"{"error":"invalid_grant"}"#, status: 400)
    }
    let next = generation.increment()
    return .json(#"{"access_token":"a\#(next)","refresh_token":"r\#(next)"}"#)
  }
}

struct SignInTests {
  private let server: TokenServer = TokenServer()
  private let harness: Harness
  private let store: MemoryCredentialStore = MemoryCredentialStore(.bearer("expired", refreshToken: "r1", account: "A"))
  private let auth: Authenticator
  private let queue: CommandQueue

  init() {
    harness = Harness { [server] in server.reply(to: $0) }
    auth = Authenticator(for: Harness.baseURL, store: store) { [server] in $0.refresh = server.oauth.refresh }
    queue = harness.makeQueue { [auth] in $0.authenticator = auth }
  }

  private var refreshes: Int { harness.paths.count { $0 == "/token" } }

  @Test func oneRefreshServesEveryQueueEvenWithALimitOfOne() async throws {
    queue.maxConcurrentCommands = 1
    let elsewhere = CommandQueue(baseURL: Harness.baseURL) {
      $0.authenticator = auth
      $0.transport = harness.transport
    }
    try await (queue.submit(20) { .post("/\($0)") } + elsewhere.submit(20) { .get("/\($0)") }).allSucceed()
    #expect(refreshes == 1)
    #expect(store.load()?.refreshToken == "r2")
  }

  @Test func lateUnauthorizedStartsNoSecondRefresh() async throws {
    let gate = Gate()
    harness.transport.script { request in
      let response = server.reply(to: request)
      if request.path == "/slow" { try await gate.wait() }
      return response
    }
    let slow = queue.submit(Fetch.get("/slow"))
    try await eventually { harness.paths == ["/slow"] }
    try await queue.run(Fetch.get("/fast"))
    gate.open()
    try await slow.output()
    #expect(refreshes == 1)
  }

  @Test func credentialsGoOnlyToTheirOwnOrigin() async throws {
    harness.transport.script { $0.path == "/away" ? .status(302, ["Location": "https://cdn.example/b"]) : .ok }
    let requests: [Fetch] = [
      .get("/away"), .get("https://api.example:8443/"), .get("/open").with { $0.requiresSignIn = false },
      .get("/own").header("Authorization", "Mine"),
    ]
    for request in requests { try await queue.run(request) }
    #expect(
      harness.transport.requests.map { $0.headers["Authorization"] } == ["Bearer expired", nil, nil, nil, "Mine"])
  }

  @Test func withNoCredentialsCommandsWaitUnsentAndAWrongPasswordAsksAgain() async throws {
    store.save(nil)
    let rounds = Locked<[Incident]>([])
    harness.recovery.listen(for: .auth) { incident in
      rounds.append(incident)
      try await queue.signIn(with: server.oauth.login(user: "A", password: incident.round == 1 ? "wrong" : "right"))
      return .retry
    }
    let handles = queue.submit(10) { .post("/\($0)") }
    try await harness.advance(inStepsOf: .milliseconds(100)) { rounds.current.count == 2 }
    try await handles.allSucceed()
    #expect(rounds.current.map(\.failure.message) == ["Please sign in.", "invalid_grant"])
    #expect(harness.paths.prefix(2) == ["/token", "/token"])
    #expect(harness.paths.count == 12)
    #expect(try await auth.account == "A")
  }

  @Test func rejectedRefreshAsksOnceAndCancelFailsAll() async throws {
    server.generation.exchange(5)
    let prompt = harness.prompt(for: .auth)
    let handles = queue.submit(20) { .post("/\($0)") }
    let incident = try await prompt.appears()
    handles[0].cancel()
    await #expect(throws: CancellationError.self) { try await handles[0].output() }
    try await eventually { incident.waitingCount == 19 }
    try await prompt.answer(.cancel, in: harness)
    #expect(try await Array(handles[1...]).failures().allSatisfy { $0.wasShown && !$0.isWriteInDoubt })
    #expect(refreshes == 1)
    #expect(prompt.incidents.count == 1)
  }

  @Test(arguments: [200, 400])
  func aRefreshThatOutlivesItsAccountIsDropped(status: Int) async throws {
    let release = Promise<Void>()
    harness.transport.script { request in
      guard request.path == "/token" else { return .status(request.headers["Authorization"] == "Bearer b" ? 200 : 401) }
      try await release.value
      return .json(#"{"access_token":"late"}"#, status: status)
    }
    let handles = queue.submit(5) { .post("/a/\($0)") }
    try await eventually { refreshes == 1 }
    try await auth.signOut()
    try await auth.signIn(.bearer("b", account: "B"))
    release.resolve(.success(()))
    #expect(try await handles.failures().allSatisfy { $0.kind == .accountChanged })
    await harness.advance(by: .seconds(5))
    try await queue.run(Fetch.get("/b"))
    #expect(store.load() == .bearer("b", account: "B"))
    #expect(harness.transport.requests.filter { $0.headers["Authorization"] == "Bearer b" }.map(\.path) == ["/b"])
  }

  @Test func loggingInAsSomeoneElseFailsTheWaitingCommands() async throws {
    server.generation.exchange(5)
    let prompt = harness.prompt(for: .auth)
    let first = queue.submit(Fetch.post("/a"))
    let dependant = queue.submit(Fetch.post("/a"), after: [first])
    try await prompt.appears()
    try await queue.signIn(with: server.oauth.login(user: "B", password: "right"))
    #expect(try await [first, dependant].failures().allSatisfy { $0.kind == .accountChanged })
    #expect(harness.paths.count { $0 == "/a" } == 1)
  }

  @Test(arguments: [false, true])
  func aTokenRotatedByAnotherClientIsAdopted(duringRefresh: Bool) async throws {
    let prompt = harness.prompt(for: .auth)
    harness.transport.script { request in
      if (request.path == "/token") == duringRefresh, server.generation.current == 1 {
        server.generation.exchange(2)
        store.save(.bearer("a2", refreshToken: "r2", account: "A"))
      }
      return server.reply(to: request)
    }
    try await queue.submit(Fetch.get("/")).output()
    #expect(prompt.incidents.isEmpty)
    #expect(refreshes == (duringRefresh ? 1 : 0))
  }

  @Test func anErrorCodeRoutedToSignInRecoversLikeA401() async throws {
    harness.transport.script { request in
      let response = server.reply(to: request)
      return response.status == 401 ? .json(#"{"error":{"code":4011}}"#) : response
    }
    var envelope = Envelope()
    envelope.routes["4011"] = .auth
    try await harness.makeQueue {
      $0.authenticator = auth
      $0.coder.envelope = envelope
    }.submit(Fetch.post("/"))
      .output()
    #expect(harness.paths == ["/", "/token", "/"])
  }

  @Test func goingOfflineDuringALoginPilesUpNoPrompts() async throws {
    store.save(nil)
    harness.transport.script { _ in throw TransportError.offline }
    let notice = harness.prompt(for: .offline)
    let logins = Locked(0)
    harness.recovery.listen(for: .auth) { _ in
      logins.increment()
      try await queue.signIn(with: server.oauth.login(user: "A", password: "right"))
      return .retry
    }
    let handles = queue.submit(5) { .get("/\($0)") }
    try await eventually { refreshes > 0 }
    await harness.advance(by: .seconds(20))
    try await notice.appears()
    harness.transport.script { server.reply(to: $0) }
    harness.connectivity.status = NetworkStatus(interface: .wifi)
    try await handles.allSucceed()
    #expect(logins.current == 1)
    #expect(notice.incidents.count == 1)
  }

  @Test(arguments: [false, true])
  func networkTroubleDuringARefreshIsAnOutageAndNoSignOut(hasLateReply: Bool) async throws {
    let late = Gate()
    harness.transport.script { request in
      if request.path == "/token" { throw TransportError.lostReply }
      if hasLateReply, request.path == "/0" { try await late.wait() }
      return server.reply(to: request)
    }
    let login = harness.prompt(for: .auth)
    let outage = harness.prompt(for: .server)
    let handles = queue.submit(5) { .get("/\($0)") }
    try await eventually { refreshes > 0 }
    await harness.settle()
    late.open()
    await harness.advance(by: .seconds(100))
    #expect(try await outage.appears().waitingCount == 5)
    harness.transport.script { server.reply(to: $0) }
    try await outage.answer(.retry, in: harness)
    try await handles.allSucceed()
    #expect(login.incidents.isEmpty)
  }

  @Test func otherLoginFailuresFailTheWaitingCommands() async throws {
    store.save(nil)
    harness.transport.script { _ in .status(404) }
    let prompt = harness.prompt(for: .auth)
    let handle = queue.submit(Fetch.get("/"))
    try await prompt.appears()
    await #expect(throws: CommandFailure.self) {
      try await queue.signIn(with: server.oauth.login(user: "A", password: "x"))
    }
    #expect(try await handle.failure().layer == .http)
  }

  @Test func aServerThatRejectsFreshTokensGetsAFewRefreshes() async throws {
    harness.transport.script { $0.path == "/token" ? server.reply(to: $0) : .status(401) }
    let prompt = harness.prompt(for: .auth)
    _ = queue.submit(30) { .get("/\($0)") }
    try await harness.advance { prompt.incidents.count == 1 }
    await harness.advance(by: .seconds(60))
    #expect(refreshes == 3)
    queue.cancelAll()
  }

  @Test func tokensThatRunOutAgainAndAgainFailNothing() async throws {
    let uses = Locked<[String?: Int]>([:])
    harness.transport.script { request in
      let response = server.reply(to: request)
      guard request.path != "/token", response.status == 200 else { return response }
      return uses.withLock { uses in
        uses[request.headers["Authorization"], default: 0] += 1
        return .status(uses[request.headers["Authorization"], default: 0] <= 2 ? 200 : 401)
      }
    }
    queue.maxConcurrentCommands = 40
    let handles = queue.submit(40) { .post("/\($0)") }
    try await harness.advance { handles.allSatisfy { $0.isFinished } }
    try await handles.allSucceed()
  }

  @Test func oneEndpointThatRefusesEveryoneSignsNobodyOut() async throws {
    harness.transport.script { $0.path == "/admin" ? .status(401) : server.reply(to: $0) }
    let prompt = harness.prompt(for: .auth)
    queue.maxConcurrentCommands = 1
    let admin = queue.submit(Fetch.get("/admin"))
    try await queue.submit(5) { .get("/\($0)") }.allSucceed()
    await harness.advance(by: .seconds(1))
    #expect(try await admin.failure().response?.status == 401)
    #expect(refreshes == 1)
    #expect(prompt.incidents.isEmpty)
  }

  @Test func aRejectedPasswordIsSentExactlyOnce() async throws {
    let wrong = Credentials.basic(user: "A", password: "wrong")
    let right = Credentials.basic(user: "A", password: "right")
    store.save(wrong)
    harness.transport.script { .status($0.headers["Authorization"] == "Basic " + right.token ? 200 : 401) }
    let prompt = harness.prompt(for: .auth)
    let handles = queue.submit(20) { .get("/\($0)") }
    try await prompt.appears()
    await #expect(throws: CommandFailure.self) { try await auth.signIn(wrong) }
    try await eventually { store.load() == nil }
    try await auth.signIn(right)
    try await handles.allSucceed()
    #expect(harness.paths.count == 21)
  }

  final class FlakyStore: CredentialStore {
    let isLocked: Locked<Bool> = Locked(true)
    let inner: MemoryCredentialStore = MemoryCredentialStore(.bearer("expired", refreshToken: "r1", account: "A"))

    func load() throws -> Credentials? {
      if isLocked.current { throw TestFailure("locked") }
      return inner.load()
    }

    func save(_ credentials: Credentials?) throws { throw TestFailure("read-only") }
  }

  @Test func aLockedOrReadOnlyStoreIsNoSignOut() async throws {
    let store = FlakyStore()
    let complaints = Locked(0)
    let prompt = harness.prompt(for: .auth)
    let auth = Authenticator(for: Harness.baseURL, store: store) { configuration in
      configuration.refresh = server.oauth.refresh
      configuration.onSaveFailure = { _ in complaints.increment() }
    }
    let queue = harness.makeQueue { $0.authenticator = auth }
    #expect(try await queue.submit(Fetch.get("/")).failure().kind == .storage)
    store.isLocked.exchange(false)
    try await queue.submit(Fetch.get("/")).output()
    #expect(prompt.incidents.isEmpty)
    #expect(complaints.current == 1)
  }

  @Test func otherSchemesPlugIn() async throws {
    harness.heal()
    let auth = Authenticator(for: Harness.baseURL, store: store) { configuration in
      configuration.authorize = { request, credentials in
        request.headers["X-Signature"] = credentials.token + request.path
      }
    }
    try await harness.makeQueue { $0.authenticator = auth }.run(Fetch.get("/a"))
    #expect(harness.transport.requests.first?.headers["X-Signature"] == "expired/a")
  }
}
