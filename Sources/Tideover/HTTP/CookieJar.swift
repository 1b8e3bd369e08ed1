import Foundation
import TideoverSupport

/// Keeps cookies in memory, apart for each account, for the queues that it is given to.
public final class CookieJar: Sendable {
  /// Whose cookies a request uses.
  struct Owner: Hashable, Sendable {
    var authenticator: UUID?
    /// The authenticator's account boundary when the command was submitted.
    var boundary: Int = 0
    /// A hand-set `Authorization`, which is an account of its own.
    var authorization: String?
  }

  /// RFC 6265 asks for at least this many in all.
  private static let capacity: Int = 3000

  private let cookies: Locked<[Owner: [Cookie]]> = Locked([:])

  /// Makes an empty jar.
  public init() {}

  /// Forgets every cookie.
  public func removeAll() { cookies.exchange([:]) }

  /// The value for a `Cookie` header, by RFC 6265, section 5.4.
  func header(for url: AbsoluteURL, owner: Owner) -> String? {
    let matches = cookies.withLock { $0[owner] ?? [] }.filter { $0.isSent(to: url, at: Date()) }
    let pairs = matches.sorted { $0.path.count > $1.path.count }.map { "\($0.name)=\($0.value)" }
    return pairs.isEmpty ? nil : pairs.joined(separator: "; ")
  }

  func receive(_ response: HTTPResponse, from url: AbsoluteURL, owner: Owner) {
    let received = response.headers.values(for: "Set-Cookie").flatMap { Cookie.all(in: $0, from: url) }
    guard !received.isEmpty else { return }
    cookies.withLock { all in
      // A reply from before a sign-out is dropped, and the first one after it clears what that account left.
      let kin = all.keys.filter { $0.authenticator == owner.authenticator }
      guard kin.allSatisfy({ $0.boundary <= owner.boundary }) else { return }
      for old in kin where old.boundary < owner.boundary { all[old] = nil }
      var own = all[owner] ?? []
      for cookie in received {
        own.removeAll { ($0.name, $0.domain, $0.path) == (cookie.name, cookie.domain, cookie.path) }
        own.append(cookie)
      }
      all[owner] = own.suffix(Self.capacity)
    }
  }
}
