import Foundation
import TideoverSupport

/// Makes the commands that get tokens from an OAuth 2 token endpoint (RFC 6749).
public struct OAuth2: Sendable {
  /// How a client that has a secret proves who it is.
  public struct ClientAuthentication: Sendable, Hashable {
    private let name: String

    /// In an `Authorization: Basic` header, which every provider must accept.
    public static let basic: ClientAuthentication = ClientAuthentication(name: "client_secret_basic")
    /// As `client_id` and `client_secret` in the form.
    public static let form: ClientAuthentication = ClientAuthentication(name: "client_secret_post")
  }

  /// The token endpoint.
  public var tokenURL: URL
  /// The endpoint that revokes tokens (RFC 7009), if the provider has one.
  public var revocationURL: URL?
  /// The client's identifier, if the server wants one.
  public var clientID: String?
  /// The secret of a confidential client.
  public var clientSecret: String?
  /// Where ``clientSecret`` is sent.
  public var clientAuthentication: ClientAuthentication = .basic

  /// Describes a token endpoint.
  public init(tokenURL: URL, clientID: String? = nil) {
    self.tokenURL = tokenURL
    self.clientID = clientID
  }

  /// The refresh command for `credentials`, or nil if they have no refresh token.
  public func refresh(_ credentials: Credentials) -> Request<Credentials>? {
    credentials.refreshToken.map { token in
      grant(["grant_type": "refresh_token", "refresh_token": token], account: credentials.account, keeping: token)
    }
  }

  /// A login with a user name and password.
  public func login(user: String, password: String) -> Request<Credentials> {
    grant(["grant_type": "password", "username": user, "password": password], account: user, keeping: nil)
      .with { $0.secrets.append(password) }
  }

  /// A login with any other grant, such as an authorization code.
  public func login(_ grant: Parameters, account: String) -> Request<Credentials> {
    self.grant(grant, account: account, keeping: nil)
  }

  /// The command that revokes the refresh token, or else the access token. It is nil without a ``revocationURL``.
  public func revoke(_ credentials: Credentials) -> Request<Void>? {
    guard let revocationURL else { return nil }
    let token = credentials.refreshToken ?? credentials.token
    let hint = credentials.refreshToken == nil ? "access_token" : "refresh_token"
    return post(["token": token, "token_type_hint": hint], to: revocationURL, secret: token).with { options in
      options.requiresSignIn = false
      options.isRepeatable = true
    }
  }

  private func grant(_ fields: Parameters, account: String, keeping refreshToken: String?) -> Request<Credentials> {
    post(fields, to: tokenURL, secret: refreshToken).decoding { response, _ in
      let json = JSONValue(response.utf8Body)
      guard let token = json?["access_token"]?.text, !token.isEmpty, !token.utf8.contains(where: \.isControl) else {
        // Some servers state a rejection under a 200.
        throw Self.error(in: response) ?? PayloadError("The reply has no usable access_token.")
      }
      // A server that does not rotate refresh tokens leaves the member out.
      let rotated = json?["refresh_token"]?.text.flatMap { $0.isEmpty ? nil : $0 }
      var credentials = Credentials.bearer(token, refreshToken: rotated ?? refreshToken, account: account)
      credentials.lifetime = Credentials.lifetime(json?["expires_in"])
      return credentials
    }
  }

  /// A form in the client's name. `secret` is what it holds that an error must not quote.
  private func post<Output>(_ fields: Parameters, to url: URL, secret: String?) -> Request<Output> {
    var fields = fields
    var headers: HTTPHeaders = ["Accept": "application/json"]
    if let clientID, let clientSecret, clientAuthentication == .basic {
      let pair = Credentials.basic(user: clientID.percentEncoded, password: clientSecret.percentEncoded)
      headers["Authorization"] = "Basic " + pair.token
    } else {
      fields.add("client_id", clientID)
      if clientID != nil { fields.add("client_secret", clientSecret) }
    }
    return Request(HTTPRequest(.post, url.absoluteString, headers: headers, body: .form(fields))).with { options in
      options.usesEnvelope = false
      options.secrets = [secret, clientSecret].compactMap { $0 }
      options.errorReader = { $0.status < 400 ? nil : Self.error(in: $0).map { StatedError(error: $0) } }
    }
  }

  /// The provider's error by its name, such as `invalid_grant`.
  private static func error(in response: HTTPResponse) -> ApplicationError? {
    let json = JSONValue(response.utf8Body)
    return json?["error"]?.text.map { ApplicationError(code: $0, messages: json?["error_description"]?.texts ?? []) }
  }
}
