import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct CookieSessionTests {
  private let folder: Folder
  private let harness: Harness

  init() throws {
    folder = try Folder()
    harness = Harness { request in
      guard request.path == "/login" else { return .status(request.headers["Cookie"] == nil ? 401 : 200) }
      return .status(200, ["Set-Cookie": "sid=\(request.bodyText); Max-Age=600; Path=/"])
    }
  }

  private var lastCookie: String? { harness.transport.requests.last?.headers["Cookie"] }

  private func launch(configure: (inout Authenticator.Configuration) -> Void = { _ in }) -> (
    CommandQueue, Authenticator
  ) {
    let auth = Authenticator(for: Harness.baseURL, store: FileCredentialStore(folder["c.json"]), configure: configure)
    let queue = harness.makeQueue { configuration in
      configuration.authenticator = auth
      configuration.cookies = CookieJar(store: FileCookieStore(folder["cookies.json"]))
    }
    return (queue, auth)
  }

  private func logIn(_ user: String, on queue: CommandQueue) async throws {
    try await queue.signIn(
      with: Fetch.post("/login", body: .text(user)).map { _ in .sessionCookie(named: "sid", account: user) })
  }

  @Test func aSessionSurvivesARelaunchAndEndsWithASignOut() async throws {
    try await logIn("ada", on: launch().0)
    let (queue, auth) = launch()
    try await queue.run(Fetch.get("/a"))
    #expect(lastCookie == "sid=ada")
    #expect(harness.transport.requests.last?.headers["Authorization"] == nil)
    try await auth.signOut()
    #expect(folder.names == [])
  }

  @Test func aSignOutBeforeAnyRequestAlsoEmptiesTheStore() async throws {
    try await logIn("ada", on: launch().0)
    let (queue, auth) = launch()
    try await auth.signOut()
    withExtendedLifetime(queue) { #expect(folder.names == []) }
  }

  @Test func aCookieThatHasRunOutAsksForALoginAndNothingIsSent() async throws {
    let (queue, _) = launch()
    try await logIn("ada", on: queue)
    let login = harness.prompt(for: .auth)
    await harness.advance(by: .seconds(601))
    let writes = queue.submit(3) { _ in .post("/a") }
    try await login.appears()
    #expect(harness.paths == ["/login"])
    try await logIn("ada", on: queue)
    try await writes.allSucceed()
    #expect(login.incidents.count == 1)
  }

  @Test(arguments: [
    HTTPResponse.status(302, ["Location": "/login"]), .status(403, ["Set-Cookie": "sid=; Max-Age=0; Path=/"]),
  ])
  func theServersOwnWayOfEndingASessionAsksForALogin(reply: HTTPResponse) async throws {
    let (queue, _) = launch { $0.isRejection = { $0.headers["Location"] == "/login" } }
    try await logIn("ada", on: queue)
    let login = harness.prompt(for: .auth)
    harness.transport.script { _ in reply }
    let write = queue.submit(Fetch.post("/a"))
    try await login.appears()
    try await login.answer(.cancel, in: harness)
    #expect(try await write.failure().delivery == .refused)
    #expect(harness.paths == ["/login", "/a"])
  }

  @Test func aLoginAsSomeoneElseKeepsItsOwnCookiesOnly() async throws {
    let (queue, _) = launch()
    try await logIn("ada", on: queue)
    harness.transport.script { .status(200, ["Set-Cookie": $0.path == "/login" ? "sid=bob" : "cart=adas"]) }
    try await queue.run(Fetch.get("/cart"))
    try await logIn("bob", on: queue)
    try await launch().0.run(Fetch.get("/a"))
    #expect(lastCookie == "sid=bob")
  }

  @Test func anotherAccountsStoredCookiesAreNotSent() async throws {
    try await logIn("ada", on: launch().0)
    try FileCredentialStore(folder["c.json"]).save(.bearer("t", account: "bob"))
    harness.heal()
    try await launch().0.run(Fetch.get("/a"))
    #expect(lastCookie == nil)
  }

  @Test func versionOneOpensWithNoAuthenticator() async throws {
    let cookie = #"{"domain":"api.example","name":"a","path":"/","secure":true,"value":"1"}"#
    try folder.write("jar", "\u{FEFF}" + #"{"account_cookies":[],"cookies":[\#(cookie)],"format_version":1}"# + "\r\n")
    try await harness.makeQueue { $0.cookies = CookieJar(store: FileCookieStore(folder["jar"])) }.run(Fetch.get("/a"))
    #expect(lastCookie == "a=1")
  }

  @Test(arguments: [(#"{"format_version":2}"#, "newer"), ("{", "damaged")])
  func aStoreThatCannotBeReadIsNamedAndLeftAlone(content: String, cause: String) async throws {
    let jar = CookieJar(store: FileCookieStore(try folder.write("jar", content)))
    let queue = harness.makeQueue { $0.cookies = jar }
    let handle = queue.submit(Fetch.post("/login"))
    await harness.advance(by: .seconds(15))
    let failure = try await handle.failure()
    #expect(!failure.isConclusive, "an outbox must keep the write")
    #expect(failure.kind == .storage)
    #expect(failure.failureReason?.contains(cause) == true)
    #expect(folder.text("jar") == content)
    jar.removeAll()
    try await queue.run(Fetch.post("/login", body: .text("ada")))
    #expect(folder.text("jar").contains("ada"))
  }

  @Test func aRemovalThatHasNotReachedTheStoreComesBeforeNewCookies() async throws {
    let store = StoreThatFailsOnce(file: FileCookieStore(try folder.write("jar", #"{"format_version":2}"#)))
    let jar = CookieJar(store: store)
    jar.removeAll()
    try await eventually { store.saves.current == 1 }
    try await harness.makeQueue { $0.cookies = jar }.run(Fetch.post("/login", body: .text("ada")))
    #expect(folder.text("jar").contains("ada"))
  }
}

private struct StoreThatFailsOnce: CookieStore {
  let file: FileCookieStore
  let saves: Locked<Int> = Locked(0)

  func load() throws -> Data? { try file.load() }

  func save(_ data: Data?) throws {
    guard saves.increment() > 1 else { throw TestFailure("locked") }
    try file.save(data)
  }
}
