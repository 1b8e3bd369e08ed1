import Foundation
import Tideover
import TideoverSupport

/// A signing key from Apple, and the one provider token that every sender with this key shares.
public final class ProviderKey: Sendable {
  private struct Token {
    let header: String
    let issued: Date
    /// Whether it replaced one that APNs had called expired.
    let wasForced: Bool
  }

  /// Apple refuses a token that is an hour old, and one that is replaced within 20 minutes.
  private static let lifetime: TimeInterval = 45 * 60
  private static let minLifetime: TimeInterval = 20 * 60

  private let signer: Signer
  private let keyID: String
  private let teamID: String
  private let token: Locked<Token?> = Locked(nil)

  /// Takes the text of a `.p8` file. It throws a `CommandFailure` that names what is malformed.
  public init(pem: String, keyID: String, teamID: String) throws {
    for (name, id) in [("key id", keyID), ("team id", teamID)]
    where id.utf8.count != 10 || !id.utf8.allSatisfy({ $0.isLetter || $0.isDigit }) {
      throw CommandFailure.invalidPush("The \(name) \(id.prefix(20).debugDescription) is not 10 letters and digits.")
    }
    guard let signer = Signer(pem: pem) else {
      throw CommandFailure.invalidPush("The key is not an unencrypted P-256 private key in PEM form, as a .p8 file is.")
    }
    self.signer = signer
    self.keyID = keyID
    self.teamID = teamID
  }

  /// The value for `Authorization`.
  func header(at now: Date) throws -> String {
    try token.withLock { token in
      if let token, abs(now.timeIntervalSince(token.issued)) < Self.lifetime { return token.header }
      return try issue(&token, at: now, isForced: false)
    }
  }

  /// What to send in place of a header that APNs has called expired, or nil if a new one has not helped either.
  func header(replacing expired: String, at now: Date) throws -> String? {
    try token.withLock { token in
      if let token, token.header != expired { return token.header }
      if let token, token.wasForced, abs(now.timeIntervalSince(token.issued)) < Self.minLifetime { return nil }
      return try issue(&token, at: now, isForced: true)
    }
  }

  /// A JSON Web Token (RFC 7519).
  private func issue(_ token: inout Token?, at now: Date, isForced: Bool) throws -> String {
    let parts = [
      #"{"alg":"ES256","kid":"\#(keyID)"}"#, #"{"iss":"\#(teamID)","iat":\#(Int64(now.timeIntervalSince1970))}"#,
    ]
    let signed = parts.map { Data($0.utf8).base64URL }.joined(separator: ".")
    guard let signature = signer.sign(Data(signed.utf8)) else { throw InvalidRequest("The key could not sign.") }
    let header = "bearer \(signed).\(signature.base64URL)"
    token = Token(header: header, issued: now, wasForced: isForced)
    return header
  }
}

extension ProviderKey: CustomReflectable {
  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}

/// Adds the provider token as each attempt leaves, and renews it if APNs asks.
struct ProviderTokenMiddleware: Middleware {
  let key: ProviderKey
  let clock: any RecoveryClock

  func intercept(_ context: MiddlewareContext) async throws -> HTTPResponse {
    var request = context.request
    let header = try key.header(at: clock.date)
    request.headers.add("authorization", header)
    let response = try await context.proceed(with: request)
    guard response.status == 403, JSONValue(response.body)?["reason"]?.text == "ExpiredProviderToken",
      let renewed = try key.header(replacing: header, at: clock.date)
    else { return response }
    request.headers["authorization"] = renewed
    return try await context.proceed(with: request)
  }
}
