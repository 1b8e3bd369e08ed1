/// An authenticator's state, as schedulers see it.
struct SignInSnapshot: Sendable {
  enum Phase: Sendable {
    /// Nothing is known until a command needs it.
    case idle
    /// The store is being read, or a refresh is under way.
    case busy
    case ready
    case needsLogin
  }

  /// Why credentials are being replaced.
  enum Renewal: Sendable {
    /// They are near or past their end, by the clock.
    case expiring
    case rejected
  }

  /// Orders snapshots, which can arrive out of turn.
  var version: Int = 0
  var phase: Phase = .idle
  var credentials: Credentials?
  /// From this time on, no command may use the credentials without asking first.
  var usableUntil: Double = .infinity
  /// What to add to `usableUntil` for the time of one scheduler, whose clock may not be the authenticator's.
  var clockOffset: Double = 0
  /// Set while a refresh is under way. The phase can be `ready` meanwhile, if the old token still lasts.
  var renewal: Renewal?
  /// Grows whenever the credentials are replaced. A result for an older generation is dropped.
  var generation: Int = 0
  /// Grows at each sign-out and each switch of account.
  var boundary: Int = 0
  /// Grows each time the credentials become different ones.
  var signIns: Int = 0
  /// The account whose work may go on. It outlives expired credentials.
  var account: String?
  /// Refreshes in a row whose token no server has accepted.
  var unprovedRefreshes: Int = 0
  var loginsInFlight: Int = 0
  var isPasswordRejected: Bool = false
  /// Why a login is needed.
  var rejection: CommandFailure?
  /// The latest failure that ends the wait for credentials, with a number that tells it from the one before.
  var failure: (number: Int, cause: CommandFailure)?
}
