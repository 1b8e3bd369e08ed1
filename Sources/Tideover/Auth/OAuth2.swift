import Foundation
import TideoverSupport

/// Makes the commands that get tokens from an OAuth 2 token endpoint (RFC 6749).
public struct OAuth2: Sendable {
  /// The token endpoint.
  public var tokenURL: URL
  /// The client's identifier, if the server wants one.
  public var clientID: String?
  /// The secret of a confidential client, sent with Basic authentication.
  public var clientSecret: String?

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

  private func grant(_ fields: Parameters, account: String, keeping refreshToken: String?) -> Request<Credentials> {
    var fields = fields
    var headers: HTTPHeaders = ["Accept": "application/json"]
    if let clientID, let clientSecret {
      let pair = Credentials.basic(user: clientID.percentEncoded, password: clientSecret.percentEncoded)
      headers["Authorization"] = "Basic " + pair.token
    } else {
      fields.add("client_id", clientID)
    }
    return Request(HTTPRequest(.post, tokenURL.absoluteString, headers: headers, body: .form(fields)))
      .with { options in
        options.usesEnvelope = false
        options.secrets = [refreshToken, clientSecret].compactMap { $0 }
      }
      .decoding { response, _ in
        let json = JSONValue(response.utf8Body)
        guard let token = json?["access_token"]?.text, !token.isEmpty, !token.utf8.contains(where: \.isControl) else {
          // Some servers state a rejection under a 200.
          guard let code = json?["error"]?.text else { throw PayloadError("The reply has no usable access_token.") }
          throw ApplicationError(code: code, messages: json?["error_description"]?.texts ?? [])
        }
        // A server that does not rotate refresh tokens leaves the member out.
        let rotated = json?["refresh_token"]?.text.flatMap { $0.isEmpty ? nil : $0 }
        return .bearer(token, refreshToken: rotated ?? refreshToken, account: account)
      }
  }
}
