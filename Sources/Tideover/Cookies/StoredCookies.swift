import Foundation
import TideoverSupport

/// The stored form of a jar, version 1. docs/sign-in.md describes it.
struct StoredCookies: Codable, Equatable, Sendable {
  /// The cookies of queues that have no authenticator.
  var cookies: [Cookie] = []
  /// The cookies of queues that have one, and the account that was signed in.
  var accountCookies: [Cookie] = []
  var account: String?

  private var formatVersion: Int = 1

  private enum CodingKeys: String, CodingKey {
    case cookies, account
    case accountCookies = "account_cookies"
    case formatVersion = "format_version"
  }

  init() {}

  init(_ data: Data) throws {
    let json = HTTPResponse(status: 200, body: data).utf8Body
    guard JSONValue(json)?["format_version"] ?? .number(1) == .number(1) else {
      throw FileError("The stored cookies were written by a newer version, and are left as they are.")
    }
    guard let stored = try? JSONDecoder().decode(Self.self, from: json) else {
      throw FileError("The stored cookies are damaged. CookieJar.removeAll() clears them.")
    }
    self = stored
  }

  /// Nil if there is nothing to keep.
  func encoded() throws -> Data? {
    guard !cookies.isEmpty || !accountCookies.isEmpty else { return nil }
    return try JSONEncoder.sorted().encode(self) + [0x0A]
  }
}
