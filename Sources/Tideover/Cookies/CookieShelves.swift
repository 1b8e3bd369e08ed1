import Foundation

/// The content of a jar, kept apart for each owner. It does no I/O.
struct CookieShelves: Sendable {
  /// Whose cookies a request uses.
  struct Owner: Sendable {
    var authenticator: UUID?
    /// The authenticator's account boundary when the command was submitted.
    var boundary: Int = 0
    /// A hand-set `Authorization`, which is an account of its own.
    var authorization: String?
    var isLogin: Bool = false
  }

  /// The cookies of one authenticator's current account, or of the queues that have no authenticator.
  private struct Shelf {
    var boundary: Int = 0
    var account: String?
    /// By hand-set `Authorization`. Only those under nil are stored.
    var cookies: [String?: [Cookie]] = [:]
    /// What the latest login has set. If that login switches the account, these belong to the new one.
    var fromLogin: [Cookie] = []
  }

  /// RFC 6265 asks for at least this many in all.
  private static let capacity: Int = 3000

  private var shelves: [UUID?: Shelf] = [:]
  /// The one authenticator whose cookies are stored: the first that uses the jar.
  private var storedAuthenticator: UUID?
  /// What the store holds for it, until it has shown up.
  private var unclaimed: StoredCookies = StoredCookies()

  var stored: StoredCookies {
    var stored = unclaimed
    stored.cookies = shelves[nil]?.cookies[nil] ?? []
    guard let storedAuthenticator, let shelf = shelves[storedAuthenticator] else { return stored }
    stored.accountCookies = shelf.cookies[nil] ?? []
    stored.account = shelf.account
    return stored
  }

  mutating func restore(_ stored: StoredCookies) {
    shelves[nil, default: Shelf()].cookies[nil] = stored.cookies
    unclaimed = stored
  }

  /// Takes in who is signed in. Another account's cookies are dropped, even if it is an earlier launch that left them.
  mutating func follow(_ authenticator: UUID, boundary: Int, account: String?) {
    if storedAuthenticator == nil {
      storedAuthenticator = authenticator
      if unclaimed.account == nil || unclaimed.account == account, !unclaimed.accountCookies.isEmpty {
        shelves[authenticator] = Shelf(cookies: [nil: unclaimed.accountCookies])
      }
      unclaimed = StoredCookies()
    }
    change(Owner(authenticator: authenticator, boundary: boundary)) { $0.account = account ?? $0.account }
  }

  func cookies(of owner: Owner) -> [Cookie] {
    guard let shelf = shelves[owner.authenticator], shelf.boundary == owner.boundary else { return [] }
    return shelf.cookies[owner.authorization] ?? []
  }

  mutating func add(_ received: [Cookie], for owner: Owner, at now: Date) {
    change(owner) { shelf in
      Self.add(received, to: &shelf.cookies[owner.authorization, default: []], at: now)
      if owner.isLogin { Self.add(received, to: &shelf.fromLogin, at: now) }
    }
  }

  mutating func loginBegan(_ authenticator: UUID) { shelves[authenticator]?.fromLogin = [] }

  /// The latest login is about to switch the account, which will move the boundary on by one.
  mutating func loginSwitchesAccount(_ authenticator: UUID, from boundary: Int) {
    guard let shelf = shelves[authenticator], shelf.boundary == boundary else { return }
    shelves[authenticator] = Shelf(boundary: boundary + 1, cookies: [nil: shelf.fromLogin])
  }

  mutating func removeAll() {
    shelves = shelves.mapValues { Shelf(boundary: $0.boundary) }
    unclaimed = StoredCookies()
  }

  /// A change from before a sign-out is dropped, and the first one after it clears what that account left.
  private mutating func change(_ owner: Owner, _ body: (inout Shelf) -> Void) {
    var shelf = shelves[owner.authenticator] ?? Shelf()
    guard owner.boundary >= shelf.boundary else { return }
    if owner.boundary > shelf.boundary { shelf = Shelf(boundary: owner.boundary) }
    body(&shelf)
    shelves[owner.authenticator] = shelf
  }

  private static func add(_ received: [Cookie], to cookies: inout [Cookie], at now: Date) {
    for cookie in received {
      cookies.removeAll { ($0.name, $0.domain, $0.path) == (cookie.name, cookie.domain, cookie.path) }
      cookies.append(cookie)
    }
    cookies = cookies.filter { $0.isLive(at: now) }.suffix(capacity)
  }
}
