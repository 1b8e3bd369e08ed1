import Foundation
import Tideover
import TideoverSupport

/// Signs the user in on the provider's own page: OAuth 2's authorization code with PKCE, as RFC 8252 asks of apps.
///
/// ```swift
/// let signIn = BrowserSignIn(issuer: issuer, clientID: "app", browser: browser) { $0.scopes = ["openid", "notes"] }
/// let auth = Authenticator(for: api, store: store, signIn: signIn)
/// let queue = CommandQueue(baseURL: api) { $0.authenticator = auth }
/// queue.recovery.listen(for: .auth, signIn.listener(on: queue))
/// ```
public final class BrowserSignIn: Sendable {
  /// What is asked of the provider.
  public struct Configuration: Sendable {
    /// The scopes to ask for. Many providers give a refresh token only for `offline_access`.
    public var scopes: [String] = []
    /// More parameters for the sign-in page, such as `audience` or `prompt`.
    public var parameters: Parameters = [:]
    /// The endpoint that revokes tokens at sign-out, in place of one that is discovered.
    public var revocationURL: URL?
    /// The client's secret, for a provider that demands one even of apps.
    public var clientSecret: String?
    /// Where that secret is sent.
    public var clientAuthentication: OAuth2.ClientAuthentication = .basic
    /// Asks your API who has signed in, and is sent with the new token. Its output names the account.
    ///
    /// Without it, the account is the `sub` of the ID token, or else of the access token. If there is none, all users
    /// have the same empty name, and one user's unsent writes could go out as the next one's.
    public var accountName: Request<String>?
  }

  /// How many codes in a row may be rejected before the listener stops opening the browser.
  private static let maxRounds: Int = 3

  private let clientID: String
  private let browser: any SignInBrowser
  private let configuration: Configuration
  private let discover: @Sendable (any CommandRunner) async throws -> Provider
  private let knownProvider: Locked<Provider?> = Locked(nil)

  /// Makes a sign-in whose endpoints are discovered, by OpenID Connect or RFC 8414.
  ///
  /// They are fetched when they are first needed, with the usual recovery, so an app can launch offline.
  public convenience init(
    issuer: URL, clientID: String, browser: any SignInBrowser, configure: (inout Configuration) -> Void = { _ in }
  ) {
    self.init(clientID, browser, configure) { try await Provider.discover(issuer: issuer, runner: $0) }
  }

  /// Makes a sign-in for a provider whose endpoints you know.
  public convenience init(
    authorizationURL: URL, tokenURL: URL, clientID: String, browser: any SignInBrowser,
    configure: (inout Configuration) -> Void = { _ in }
  ) {
    self.init(clientID, browser, configure) { _ in Provider(authorizationURL: authorizationURL, tokenURL: tokenURL) }
  }

  private init(
    _ clientID: String, _ browser: any SignInBrowser, _ configure: (inout Configuration) -> Void,
    discover: @escaping @Sendable (any CommandRunner) async throws -> Provider
  ) {
    var configuration = Configuration()
    configure(&configuration)
    self.configuration = configuration
    self.clientID = clientID
    self.browser = browser
    self.discover = discover
  }

  /// Opens the browser, and signs the queue's authenticator in with the result.
  ///
  /// - Throws: `CancellationError` if the user closes the browser. A failure of the kind `signInFailed` if the provider
  ///   says no. One of the kind `signInRequired` if the code was no longer good, so that only a new login can help.
  public func run(on queue: CommandQueue) async throws {
    await BrowserWatch.report(isOpen: false)
    let provider = try await provider(runner: queue.loginRunner())
    var parameters = configuration.parameters
    parameters.add("response_type", "code")
    parameters.add("client_id", clientID)
    parameters.add("scope", configuration.scopes.isEmpty ? nil : configuration.scopes.joined(separator: " "))
    let request = AuthorizationRequest(to: provider, parameters: parameters)
    await BrowserWatch.report(isOpen: true)
    let outcome = await Result { try await browser.authorize(request) }
    await BrowserWatch.report(isOpen: false)
    let redirect = try outcome.get()
    let grant: Parameters = [
      "grant_type": "authorization_code", "code": try request.code(in: redirect.url),
      "redirect_uri": redirect.redirectURI.absoluteString, "code_verifier": request.verifier,
    ]
    do {
      try await queue.signIn { try await exchange(grant, at: provider, runner: $0) }
    } catch let failure as CommandFailure where failure.rejectsCredentials {
      throw Self.explain(failure)
    }
  }

  /// A listener for `auth` incidents that opens the browser. If the user closes it, the waiting commands fail.
  public func listener(on queue: CommandQueue) -> RecoveryListener.Handler {
    // The queue owns its recovery center, which owns this listener.
    { [weak queue] incident in
      guard let queue, incident.round <= Self.maxRounds else { return .cancel }
      try await self.run(on: queue)
      return .retry
    }
  }

  func oauth(runner: any CommandRunner) async throws -> OAuth2 { oauth(at: try await provider(runner: runner)) }

  private func provider(runner: any CommandRunner) async throws -> Provider {
    if let known = knownProvider.current { return known }
    let found = try await discover(runner)
    knownProvider.exchange(found)
    return found
  }

  private func oauth(at provider: Provider) -> OAuth2 {
    var oauth = OAuth2(tokenURL: provider.tokenURL, clientID: clientID)
    oauth.revocationURL = configuration.revocationURL ?? provider.revocationURL
    oauth.clientSecret = configuration.clientSecret
    oauth.clientAuthentication = configuration.clientAuthentication
    return oauth
  }

  private func exchange(_ grant: Parameters, at provider: Provider, runner: any CommandRunner) async throws
    -> Credentials
  {
    let reply = try await runner.run(oauth(at: provider).login(grant, account: "").withResponse())
    var credentials = reply.value
    if let lookup = configuration.accountName {
      credentials.account = try await runner.run(lookup.header("Authorization", "Bearer " + credentials.token))
    } else {
      let idToken = JSONValue(reply.response.body)?["id_token"]?.text
      credentials.account = idToken.flatMap(Self.subject) ?? Self.subject(of: credentials.token) ?? ""
    }
    return credentials
  }

  /// A code works once. So if the reply to its exchange was lost, the repeat is rejected, and a new login will succeed.
  private static func explain(_ rejection: CommandFailure) -> CommandFailure {
    var failure = rejection
    let isSpent = failure.applicationError?.code == "invalid_grant" || failure.attempts > 1
    failure.kind = isSpent ? .signInRequired : .signInFailed
    if isSpent { failure.message = failure.kind.message }
    failure.detail = failure.applicationError.flatMap { CommandFailure($0).detail } ?? failure.detail
    return failure
  }

  /// The `sub` of a JSON Web Token. It came straight from the token endpoint, so its signature would prove nothing more.
  static func subject(of token: String) -> String? {
    let parts = token.split(separator: ".", omittingEmptySubsequences: false)
    guard parts.count == 3 else { return nil }
    let base64 = parts[1].replacingExactly("-", with: "+").replacingExactly("_", with: "/")
    let padding = String(repeating: "=", count: (4 - base64.utf8.count % 4) % 4)
    return Data(base64Encoded: base64 + padding).flatMap { JSONValue($0) }?["sub"]?.text
  }
}

extension Authenticator {
  /// Makes an authenticator that refreshes and revokes its tokens at the provider of `signIn`.
  public convenience init(
    for url: URL, store: any CredentialStore, signIn: BrowserSignIn, configure: (inout Configuration) -> Void = { _ in }
  ) {
    self.init(for: url, store: store) { configuration in
      configuration.findProvider = { try await signIn.oauth(runner: $0) }
      configure(&configuration)
    }
  }
}
