import Foundation
import TideoverSupport

/// What proves that requests come from one account.
public struct Credentials: Sendable, Hashable {
  /// Who is signed in. Credentials with another name are a switch of account.
  public var account: String
  /// The scheme in the `Authorization` header, such as `Bearer`.
  public var scheme: String
  /// What follows the scheme.
  public var token: String
  /// What a refresh exchanges for a new token.
  public var refreshToken: String?

  /// Makes credentials for any scheme.
  public init(account: String, scheme: String, token: String, refreshToken: String? = nil) {
    self.account = account
    self.scheme = scheme
    self.token = token
    self.refreshToken = refreshToken
  }

  /// A bearer token.
  public static func bearer(_ token: String, refreshToken: String? = nil, account: String) -> Credentials {
    Credentials(account: account, scheme: "Bearer", token: token, refreshToken: refreshToken)
  }

  /// A user name and password, which one command tries before the rest may use them.
  public static func basic(user: String, password: String) -> Credentials {
    Credentials(account: user, scheme: "Basic", token: Data("\(user):\(password)".utf8).base64EncodedString())
  }

  var isPassword: Bool { scheme.equalsIgnoringCase("Basic") }
}

extension Credentials: CustomStringConvertible, CustomReflectable {
  /// The scheme, and no secret.
  public var description: String { "\(scheme) credentials" }

  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}
