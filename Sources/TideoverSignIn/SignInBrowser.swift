import Foundation

/// Shows the provider's sign-in page, and brings back the redirect that ends it.
///
/// An app uses `SystemBrowser`, and a command-line tool ``LoopbackBrowser``. A test's own can answer at once.
public protocol SignInBrowser: Sendable {
  /// Opens ``AuthorizationRequest/url(redirectURI:)``, and waits for the provider to redirect.
  ///
  /// It throws `CancellationError` if the user closes the browser. When its task is cancelled, it closes the browser itself.
  func authorize(_ request: AuthorizationRequest) async throws -> AuthorizationRedirect
}

/// How a browser came back from the provider.
public struct AuthorizationRedirect: Sendable, CustomReflectable {
  let url: URL
  let redirectURI: URL

  /// Makes the value that a ``SignInBrowser`` returns once the provider has redirected it.
  ///
  /// - Parameters:
  ///   - url: The whole URL that the provider redirected to, with its query.
  ///   - redirectURI: What was given to ``AuthorizationRequest/url(redirectURI:)``.
  public init(to url: URL, redirectURI: URL) {
    self.url = url
    self.redirectURI = redirectURI
  }

  /// An empty mirror, so that `dump` shows no authorization code.
  public var customMirror: Mirror { Mirror(self, children: []) }
}
