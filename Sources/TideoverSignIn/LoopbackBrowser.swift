import Foundation
import Tideover
import TideoverSupport

/// For a command-line tool: the user's own browser signs in, and is redirected to a port of this machine (RFC 8252).
///
/// ```swift
/// let browser = LoopbackBrowser { url in print("Open \(url)") }
/// ```
///
/// It listens on 127.0.0.1 only, and only during a sign-in. Requests that do not carry the right `state` are refused.
public struct LoopbackBrowser: SignInBrowser {
  private let port: UInt16
  private let path: String
  private let open: @Sendable (URL) async throws -> Void

  /// Makes a browser whose redirect URI is `http://127.0.0.1:<port><path>`.
  ///
  /// - Parameters:
  ///   - port: The port to listen on. With 0 a free one is taken, which a provider must allow for this address.
  ///   - path: The path that the provider knows for the app.
  ///   - open: Shows the sign-in page, or tells the user to. It is called once the port is listening.
  public init(port: UInt16 = 0, path: String = "/callback", open: @escaping @Sendable (URL) async throws -> Void) {
    self.port = port
    self.path = path.hasPrefix("/") ? path : "/" + path
    self.open = open
  }

  /// Waits for the redirect until the task is cancelled. It throws if the port is taken.
  public func authorize(_ request: AuthorizationRequest) async throws -> AuthorizationRedirect {
    let receiver = try RedirectReceiver(port: port)
    guard let redirectURI = URL(string: receiver.origin + path) else {
      throw CommandFailure(.invalidRequest, detail: "The redirect's path is not valid in a URL.")
    }
    async let redirect = receiver.firstRequest { request.isAnswered(by: $0) }
    try await open(request.url(redirectURI: redirectURI))
    return AuthorizationRedirect(to: try await redirect, redirectURI: redirectURI)
  }
}
