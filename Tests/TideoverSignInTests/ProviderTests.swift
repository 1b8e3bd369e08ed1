#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSignIn

/// Against django-oauth-toolkit.
@Suite(.needs("Python"))
struct ProviderTests {
  @Test func eachKindOfClientSignsInRefreshesWithRotationAndRevokes() async throws {
    let server = try await ExternalServer.python("oauth_provider.py")
    try await signInAndOut(at: server.url(), as: "app") { _ in }
    for method in [OAuth2.ClientAuthentication.basic, .form] {
      try await signInAndOut(at: server.url(), as: "server") { configuration in
        configuration.clientSecret = "s3cret+/"
        configuration.clientAuthentication = method
      }
    }
  }

  private func signInAndOut(at url: URL, as client: String, configure: (inout BrowserSignIn.Configuration) -> Void)
    async throws
  {
    let web = CommandQueue()
    let browser = LoopbackBrowser { try await web.run(Fetch.get($0.absoluteString)) }
    let signIn = BrowserSignIn(issuer: url.appendingPathComponent("o"), clientID: client, browser: browser) {
      $0.scopes = ["openid", "notes"]
      $0.revocationURL = URL(string: "\(url)/o/revoke_token/")
      if client == "app" { $0.accountName = .get("/me").decoding { try $1.decoder.decode(String.self, from: $0.body) } }
      configure(&$0)
    }
    let store = MemoryCredentialStore()
    let auth = Authenticator(for: url, store: store, signIn: signIn)
    let queue = CommandQueue(baseURL: url) { $0.authenticator = auth }
    func isAccepted(_ credentials: Credentials) async -> Bool {
      (try? await web.run(Fetch.get("\(url)/me").header("Authorization", "Bearer " + credentials.token))) != nil
    }

    try await signIn.run(on: queue)
    var first = try #require(store.load())
    #expect(first.account == (client == "app" ? "ada" : "1"))
    #expect(first.expiresAt != nil)

    first.expiresAt = Date() + 30
    try await auth.signIn(first)
    #expect(try await queue.run(Request<String>.get("/me")) == "\"ada\"")
    let second = try #require(store.load())
    #expect(second.refreshToken != first.refreshToken)
    #expect(await !isAccepted(first))
    #expect(await isAccepted(second))

    try await auth.signOut()
    try await eventually { await !isAccepted(second) }
  }
}
#endif
