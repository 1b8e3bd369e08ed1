import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct EarlyRefreshTests {
  private let harness: Harness = Harness()
  private let store: MemoryCredentialStore = MemoryCredentialStore()
  private let oauth: OAuth2 = OAuth2(tokenURL: URL(string: "https://login.example/token") ?? Harness.baseURL)
  private let issued: Locked<Int> = Locked(0)

  private var refreshes: Int { harness.paths.count { $0 == "/token" } }
  private var lastToken: String? { harness.transport.requests.last { $0.path == "/a" }?.headers["Authorization"] }

  /// Starts the app with a token that has `seconds` left. Each refresh gives one that lasts `expiresIn`.
  private func launch(seconds: Double? = nil, expiresIn: String = "3600") -> CommandQueue {
    if let seconds {
      var credentials = Credentials.bearer("t0", refreshToken: "r", account: "A")
      credentials.expiresAt = harness.clock.date + seconds
      store.save(credentials)
    }
    harness.transport.script { request in
      request.path == "/token" ? .json(#"{"access_token":"t\#(issued.increment())","expires_in":\#(expiresIn)}"#) : .ok
    }
    let auth = Authenticator(for: Harness.baseURL, store: store) { $0.refresh = oauth.refresh }
    return harness.makeQueue { $0.authenticator = auth }
  }

  private func failRefreshes(_ fail: @escaping @Sendable () async throws -> HTTPResponse) {
    harness.transport.script { $0.path == "/token" ? try await fail() : .ok }
  }

  @Test(arguments: [(3600, 3540), (40, 20)])
  func aTokenIsRefreshedAMinuteOrHalfItsLifeEarlyInALaterLaunchToo(lifetime: Int, due: Int) async throws {
    try await launch(seconds: -1, expiresIn: "\(lifetime)").submit(20) { _ in .get("/a") }.allSucceed()
    await harness.advance(by: .seconds(due - 1))
    let queue = launch()
    try await queue.run(Fetch.get("/a"))
    #expect(lastToken == "Bearer t1")
    await harness.advance(by: .seconds(2))
    #expect(refreshes == 1, "nothing has needed the token")
    try await queue.submit(20) { _ in .get("/a") }.allSucceed()
    #expect(lastToken == "Bearer t2")
    #expect(refreshes == 2)
  }

  @Test func aTokenThatRanOutDuringSleepIsNeverSent() async throws {
    let queue = launch(seconds: 600)
    try await queue.run(Fetch.get("/a"))
    queue.pause()
    let waiting = queue.submit(Fetch.post("/a"))
    await harness.sleep(for: .seconds(7200))
    queue.resume()
    try await waiting.output()
    #expect(harness.paths == ["/a", "/token", "/a"])
  }

  @Test(arguments: ["0", "-5", "0.001", "1", "1e300", "99999999999", "\"soon\"", "null", "[]"])
  func noLifetimeCausesALoop(expiresIn: String) async throws {
    let queue = launch(seconds: -1, expiresIn: expiresIn)
    for _ in 0..<20 {
      try await queue.run(Fetch.get("/a"))
      await harness.advance(by: .milliseconds(100))
    }
    #expect(refreshes <= (["0.001", "1"].contains(expiresIn) ? 4 : 1))
  }

  @Test func anEndThatIsAlreadyPastByThisClockIsIgnored() async throws {
    _ = launch(seconds: -1)
    let auth = Authenticator(for: Harness.baseURL, store: store) { [date = harness.clock.date] configuration in
      configuration.refresh = { old in
        Fetch.post("/token").map { _ in
          var new = Credentials.bearer("new", account: old.account)
          new.expiresAt = date - 86_400
          return new
        }
      }
    }
    let queue = harness.makeQueue { $0.authenticator = auth }
    for _ in 0..<5 {
      try await queue.run(Fetch.get("/a"))
      await harness.advance(by: .seconds(10))
    }
    #expect(refreshes == 1)
  }

  @Test(arguments: [503, 404, 400])
  func theOldTokenIsUsedWhenAnEarlyRefreshFails(status: Int) async throws {
    let queue = launch(seconds: 50)
    let login = harness.prompt(for: .auth)
    failRefreshes { .status(status) }
    try await queue.submit(5) { _ in .get("/a") }.allSucceed()
    await harness.advance(by: .seconds(40))
    try await queue.submit(Fetch.get("/a")).output()
    #expect(lastToken == "Bearer t0")
    #expect(login.incidents.isEmpty)
  }

  @Test func aSlowRefreshHoldsCommandsBrieflyAndThenOnlyOnceTheTokenIsOver() async throws {
    let queue = launch(seconds: 10)
    let gate = Gate()
    failRefreshes {
      try await gate.wait()
      return .json(#"{"access_token":"t1"}"#)
    }
    let early = queue.submit(Fetch.get("/a"))
    await harness.advance(by: .seconds(2))
    #expect(early.isFinished)
    #expect(lastToken == "Bearer t0")
    await harness.advance(by: .seconds(9))
    let late = queue.submit(Fetch.get("/a"))
    await harness.settle()
    #expect(late.currentWait?.reason == .credentials)
    gate.open()
    try await late.output()
    #expect(lastToken == "Bearer t1")
    #expect(refreshes == 1)
  }

  @Test func aRejectionDuringAnEarlyRefreshStartsNoSecondOne() async throws {
    let queue = launch(seconds: 50)
    let gate = Gate()
    harness.transport.script { request in
      guard request.path == "/token" else {
        return .status(request.headers["Authorization"] == "Bearer t1" ? 200 : 401)
      }
      try await gate.wait()
      return .json(#"{"access_token":"t1"}"#)
    }
    let handle = queue.submit(Fetch.get("/a"))
    await harness.advance(by: .seconds(3))
    gate.open()
    try await handle.output()
    #expect(harness.paths == ["/token", "/a", "/a"])
  }

  @Test func aRejectedRefreshOfAnExpiredTokenAsksForALogin() async throws {
    let queue = launch(seconds: -1)
    let login = harness.prompt(for: .auth)
    failRefreshes { .json(#"{"error":"invalid_grant"}"#, status: 400) }
    queue.submit(Fetch.get("/a"))
    #expect(try await login.appears().failure.applicationError?.code == "invalid_grant")
    #expect(harness.paths == ["/token"])
  }

  @Test func aTokenWithNoRefreshIsLeftForTheServerToJudge() async throws {
    var credentials = Credentials.bearer("t0", account: "A")
    credentials.expiresAt = harness.clock.date - 5
    store.save(credentials)
    try await launch().submit(Fetch.get("/a")).output()
    #expect(harness.paths == ["/a"])
  }

  @Test(arguments: [
    (#"Bearer error="invalid_token""#, true), (#"Basic realm="a", Bearer realm="b", error=invalid_token"#, true),
    (#"Bearer error="insufficient_scope", error_description="not error=\"invalid_token\"""#, false), ("", false),
  ])
  func onlyA403ThatSaysInvalidTokenIsRefreshed(challenge: String, isRefreshed: Bool) async throws {
    let queue = launch(seconds: 600)
    harness.transport.script { request in
      if request.path == "/token" { return .json(#"{"access_token":"t1"}"#) }
      return request.headers["Authorization"] == "Bearer t1" ? .ok : .status(403, ["WWW-Authenticate": challenge])
    }
    _ = await queue.submit(Fetch.post("/a")).result
    #expect(harness.paths == (isRefreshed ? ["/a", "/token", "/a"] : ["/a"]))
  }

  @Test func theFileKeepsTheEndAndDropsItWithTheToken() throws {
    let folder = try Folder()
    let file = FileCredentialStore(folder["c.json"])
    var credentials = Credentials.bearer("t", account: "A")
    credentials.expiresAt = Date(timeIntervalSince1970: 1_800_000_040)
    credentials.lifetime = .seconds(40)
    try file.save(credentials)
    #expect(try file.load()?.expiresAt == credentials.expiresAt)
    #expect(try file.load()?.lifetime == .seconds(40))
    try file.save(.bearer("u", account: "A"))
    #expect(
      folder.text("c.json") == #"{"access_token":"u","account":"A","format_version":1,"token_type":"Bearer"}"# + "\n")
  }
}
