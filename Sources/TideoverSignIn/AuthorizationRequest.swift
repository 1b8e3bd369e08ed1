import Foundation
import Tideover
import TideoverDigest
import TideoverSupport

/// One visit to the provider's sign-in page, with its own `state` and PKCE challenge (RFC 7636).
public struct AuthorizationRequest: Sendable, CustomReflectable {
  /// It never goes to the browser. Showing it with the code proves that this is the app which asked for that code.
  let verifier: String = Self.randomText()

  private let state: String = Self.randomText()
  private let provider: Provider
  private let parameters: Parameters

  init(to provider: Provider, parameters: Parameters) {
    self.provider = provider
    self.parameters = parameters
  }

  /// The page to open. The provider will send the browser on to `redirectURI`, which it must know as the app's.
  public func url(redirectURI: URL) -> URL {
    var query = parameters
    query.add("redirect_uri", redirectURI.absoluteString)
    query.add("state", state)
    query.add("code_challenge", Self.challenge(for: verifier))
    query.add("code_challenge_method", "S256")
    let page = provider.authorizationURL
    return URL(string: HTTPRequest(.get, page.absoluteString, query: query).url) ?? page
  }

  /// Whether a redirect carries this request's `state`. A browser that anyone can call should ignore every other.
  public func isAnswered(by url: URL) -> Bool { Self.fields(of: url)["state"] == state }

  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }

  /// The authorization code in a redirect. It throws the provider's error, if there is one instead.
  func code(in url: URL) throws -> String {
    let fields = Self.fields(of: url)
    guard isAnswered(by: url) else { throw CommandFailure.signInFailed("The redirect belongs to another sign-in.") }
    // RFC 9207: this tells an answer that another provider has been tricked into giving.
    if let named = fields["iss"], let issuer = provider.issuer, named != issuer {
      throw CommandFailure.signInFailed("The redirect comes from another provider.")
    }
    if let name = fields["error"] {
      throw CommandFailure.signInFailed(
        ApplicationError(code: name, messages: fields["error_description"].map { [$0] } ?? []))
    }
    guard let code = fields["code"], !code.isEmpty else {
      throw CommandFailure.signInFailed("The redirect has no authorization code.")
    }
    return code
  }

  static func challenge(for verifier: String) -> String { Data(verifier.utf8).sha256.base64URL }

  /// The query, read as a form, in which a plus is a space.
  static func fields(of url: URL) -> [String: String] {
    var components = URLComponents(url: url, resolvingAgainstBaseURL: false)
    let query = components?.percentEncodedQuery
    components?.percentEncodedQuery = query?.replacingExactly("+", with: "%20")
    return Dictionary((components?.queryItems ?? []).map { ($0.name, $0.value ?? "") }) { first, _ in first }
  }

  /// 256 bits from the system's secure generator, as 43 characters.
  private static func randomText() -> String { Data(randomCount: 32).base64URL }
}
