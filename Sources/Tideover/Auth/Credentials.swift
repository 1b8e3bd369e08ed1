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
  /// When the token runs out, by this device's clock. A command that needs it shortly before then has it refreshed first.
  ///
  /// Like ``lifetime``, it plays no part in `==`, so a store that does not keep it still gives back equal credentials.
  public var expiresAt: Date? {
    get { endSeconds.map(Date.init(timeIntervalSinceReferenceDate:)) }
    set { endSeconds = newValue?.timeIntervalSinceReferenceDate }
  }
  /// How long the token lasts in all. A login or a refresh can set just this, and ``expiresAt`` is then worked out.
  public var lifetime: Duration? {
    get { lifetimeSeconds.map(Duration.init(clampingSeconds:)) }
    set { lifetimeSeconds = newValue?.seconds }
  }

  /// Every attempt copies its credentials, and a stored `Date` would make their layout one that is looked up at run time.
  private var endSeconds: Double?
  private var lifetimeSeconds: Double?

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

  /// A session that the queue's ``CookieJar`` holds, as the output of a login whose reply has set its cookie.
  ///
  /// No `Authorization` header is sent. When the cookie has run out, commands wait for a login as they do after a 401.
  ///
  /// - Parameters:
  ///   - name: The name of the cookie that holds the session, such as `sessionid`.
  ///   - account: Who has signed in.
  public static func sessionCookie(named name: String, account: String) -> Credentials {
    Credentials(account: account, scheme: cookieScheme, token: name)
  }

  /// Compares the account, the scheme and both tokens.
  public static func == (lhs: Credentials, rhs: Credentials) -> Bool { lhs.identity == rhs.identity }

  /// Hashes what `==` compares.
  public func hash(into hasher: inout Hasher) { hasher.combine(identity) }

  package var isPassword: Bool { scheme.equalsIgnoringCase("Basic") }
  /// The name of the cookie, if these stand for a session in the jar.
  var sessionCookie: String? { scheme == Self.cookieScheme ? token : nil }

  private static let cookieScheme: String = "SessionCookie"

  private var identity: [String?] { [account, scheme, token, refreshToken] }
}

extension Credentials: CustomStringConvertible, CustomReflectable {
  /// The scheme, and no secret.
  public var description: String { "\(scheme) credentials" }

  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}
