#if os(iOS) || os(macOS) || os(visionOS)
import AuthenticationServices
import Foundation
import Tideover
import TideoverSupport

/// Shows the sign-in page in the system's own sheet, `ASWebAuthenticationSession`.
public struct SystemBrowser: SignInBrowser {
  private let redirectURI: URL
  private let isEphemeral: Bool
  private let window: @MainActor @Sendable () -> ASPresentationAnchor?

  /// Makes a browser to give to a ``BrowserSignIn``. Nothing is shown until a sign-in begins.
  ///
  /// - Parameters:
  ///   - redirectURI: The app's redirect URI, with a scheme of its own, such as `com.example.notes:/signed-in`.
  ///   - isEphemeral: Whether to share no cookies with Safari. The user then types their password each time.
  ///   - window: The window to show the sheet in. An app with several should name the one in front.
  public init(
    redirectURI: URL, isEphemeral: Bool = false,
    window: @escaping @MainActor @Sendable () -> ASPresentationAnchor? = { nil }
  ) {
    self.redirectURI = redirectURI
    self.isEphemeral = isEphemeral
    self.window = window
  }

  /// Shows the sheet until the provider redirects, the user closes it, or the task is cancelled.
  @MainActor
  public func authorize(_ request: AuthorizationRequest) async throws -> AuthorizationRedirect {
    let result = Promise<URL>()
    let session = ASWebAuthenticationSession(
      url: request.url(redirectURI: redirectURI), callbackURLScheme: redirectURI.scheme
    ) { @Sendable url, error in
      if let url { return result.succeed(url) }
      guard let error, (error as? ASWebAuthenticationSessionError)?.code != .canceledLogin else {
        return result.fail(CancellationError())
      }
      result.fail(CommandFailure(.signInFailed, wrapping: error))
    }
    // The session holds this weakly.
    let anchor = Anchor(window() ?? ASPresentationAnchor())
    session.presentationContextProvider = anchor
    session.prefersEphemeralWebBrowserSession = isEphemeral
    defer { withExtendedLifetime(anchor) { session.cancel() } }
    guard session.start() else { throw CommandFailure.signInFailed("The browser could not be shown.") }
    return AuthorizationRedirect(to: try await result.valueUnlessCancelled(), redirectURI: redirectURI)
  }
}

@MainActor
private final class Anchor: NSObject, ASWebAuthenticationPresentationContextProviding {
  private let window: ASPresentationAnchor

  init(_ window: ASPresentationAnchor) { self.window = window }

  func presentationAnchor(for session: ASWebAuthenticationSession) -> ASPresentationAnchor { window }
}
#endif
