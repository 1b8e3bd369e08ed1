import Foundation
import TestSupport
import Testing
import Tideover
import TideoverCache
import TideoverSupport
import TideoverTesting

/// The cache together with what differs from one caller, attempt or token to the next.
struct CallerTests {
  @TaskLocal private static var span: String = "none"

  private let folder: Folder
  private let harness: Harness = Harness { _ in
    .json("1", headers: ["Cache-Control": "max-age=60", "Vary": "Accept-Language"])
  }

  init() throws { folder = try Folder() }

  @Test func aStoredReplyIsDecodedWithItsCallersTaskLocals() async throws {
    let queue = harness.makeQueue { $0.cache = HTTPCache(folder: folder.url) }
    for name in ["first", "second"] {
      let handle = Self.$span.withValue(name) { queue.submit(Fetch.get("/a").map { _ in Self.span }) }
      #expect(try await handle.output() == name)
    }
    #expect(harness.paths.count == 1)
  }

  @Test(arguments: [("Accept-Language", 2), ("Authorization", 2), ("X-Time", 1)])
  func aReplyThatDependsOnAComputedHeaderIsNotStored(name: String, requests: Int) async throws {
    let queue = harness.makeQueue { configuration in
      configuration.cache = HTTPCache(folder: folder.url)
      configuration.headersForAttempt = { _ in [name: "a"] }
    }
    for _ in 0..<2 { try await queue.run(Fetch.get("/a")) }
    #expect(harness.paths.count == requests)
  }

  @Test func offlineWithAnExpiredTokenTheStoredReplyStillComesQuickly() async throws {
    var credentials = Credentials.bearer("t", refreshToken: "r", account: "A")
    credentials.expiresAt = harness.clock.date + 600
    let oauth = OAuth2(tokenURL: Harness.baseURL.appendingPathComponent("token"))
    let auth = Authenticator(for: Harness.baseURL, store: MemoryCredentialStore(credentials)) {
      $0.refresh = oauth.refresh
    }
    let queue = harness.makeQueue { configuration in
      configuration.cache = HTTPCache(folder: folder.url)
      configuration.authenticator = auth
    }
    try await queue.run(Fetch.get("/a"))
    await harness.sleep(for: .seconds(3600))
    harness.connectivity.status = .offline
    harness.transport.script { _ in throw TransportError.offline }
    let handle = queue.submit(Fetch.get("/a").withAge(.staleOnFailure))
    await harness.advance(by: .seconds(1))
    try #require(handle.isFinished)
    #expect(try await handle.value.isStale)
  }
}
