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

  /// Orders snapshots, which can arrive out of turn.
  var version: Int = 0
  var phase: Phase = .idle
  var credentials: Credentials?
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

/// The decisions of sign-in, as a state machine: events in, effects out.
struct SignInState {
  /// Why the store is read.
  enum Purpose: Sendable {
    case firstUse
    case beforeRefresh
    case afterRejectedRefresh
    /// Another client may have rotated the token, but not saved it yet.
    case lastLook
    case userRetried
  }

  enum Effect: Sendable {
    case read(Purpose, generation: Int)
    case refresh(Credentials, generation: Int)
    /// Write `unsaved` to the store, then call `didWrite`.
    case write
  }

  static let maxUnprovedRefreshes: Int = 3

  private(set) var snapshot: SignInSnapshot = SignInSnapshot()
  /// What the store has yet to be told.
  private(set) var unsaved: (credentials: Credentials?, generation: Int)?
  /// What the store held when last seen. Anything else there is another client's doing.
  private var stored: Credentials?
  private var rejectedPassword: Credentials?
  private var awaitsWrite: Bool = false

  /// The snapshot to publish after a change.
  mutating func publish() -> SignInSnapshot {
    snapshot.version += 1
    snapshot.isPasswordRejected = rejectedPassword != nil && snapshot.credentials == nil
    return snapshot
  }

  mutating func credentialsNeeded() -> Effect? {
    guard snapshot.phase == .idle else { return nil }
    snapshot.phase = .busy
    return .read(.firstUse, generation: snapshot.generation)
  }

  mutating func rejected(generation: Int, _ failure: CommandFailure) -> Effect? {
    guard snapshot.phase == .ready, generation == snapshot.generation else { return nil }
    snapshot.phase = .busy
    snapshot.rejection = failure
    return .read(.beforeRefresh, generation: generation)
  }

  mutating func accepted(generation: Int) {
    if generation == snapshot.generation { snapshot.unprovedRefreshes = 0 }
  }

  func userRetried() -> Effect? {
    snapshot.phase == .needsLogin ? .read(.userRetried, generation: snapshot.generation) : nil
  }

  /// Nothing waits for a login any more, so the next command starts afresh.
  mutating func loginAbandoned() {
    guard snapshot.phase == .needsLogin else { return }
    snapshot.phase = .idle
    snapshot.unprovedRefreshes = 0
    rejectedPassword = nil
  }

  mutating func didRead(_ result: Result<Credentials?, any Error>, for purpose: Purpose, generation: Int) -> Effect? {
    guard generation == snapshot.generation else { return nil }
    if case .success(let found) = result, found != stored, unsaved == nil {
      stored = found
      install(found)
      return nil
    }
    switch (purpose, snapshot.credentials, result) {
    case (.firstUse, nil, .failure(let error)):
      fail(CommandFailure(.storage, wrapping: error))
      snapshot.phase = .idle
    case (.firstUse, .some(let credentials), _):
      install(credentials)
    case (.beforeRefresh, .some(let credentials), _) where snapshot.unprovedRefreshes < Self.maxUnprovedRefreshes:
      return .refresh(credentials, generation: generation)
    case (.afterRejectedRefresh, _, _):
      return .read(.lastLook, generation: generation)
    case (.lastLook, _, _):
      // The store keeps them: a file may be the user's only copy, and the server's word may be a passing fault.
      snapshot.credentials = nil
      snapshot.phase = .needsLogin
    case (.userRetried, _, _):
      break
    default:
      snapshot.phase = .needsLogin
    }
    return nil
  }

  /// A nil result means that these credentials have no refresh.
  mutating func didRefresh(_ result: Result<Credentials, any Error>?, generation: Int) -> Effect? {
    guard generation == snapshot.generation, let old = snapshot.credentials else { return nil }
    switch result {
    case nil:
      snapshot.phase = .needsLogin
      guard old.isPassword else { return nil }
      rejectedPassword = old
      snapshot.credentials = nil
      unsaved = (nil, generation)
      return .write
    case .success(var credentials):
      credentials.account = old.account
      let count = snapshot.unprovedRefreshes + 1
      install(credentials)
      snapshot.unprovedRefreshes = count
      // A rotated token is on disk before it is used, so that no crash can lose the only copy.
      snapshot.phase = .busy
      awaitsWrite = true
      unsaved = (credentials, snapshot.generation)
      return .write
    case .failure(let error):
      let failure = error as? CommandFailure ?? CommandFailure(.signInRequired, wrapping: error)
      guard !failure.rejectsCredentials else {
        snapshot.rejection = failure
        return .read(.afterRejectedRefresh, generation: generation)
      }
      fail(failure)
      snapshot.generation += 1
      snapshot.phase = .ready
      return nil
    }
  }

  mutating func didWrite(_ credentials: Credentials?, generation: Int, succeeded: Bool) {
    if succeeded { stored = credentials }
    if succeeded, unsaved?.generation == generation, unsaved?.credentials == credentials { unsaved = nil }
    guard awaitsWrite, generation == snapshot.generation else { return }
    awaitsWrite = false
    snapshot.phase = .ready
  }

  /// Signs in, or out with nil. Throws for the password that was just rejected.
  mutating func set(_ credentials: Credentials?) throws -> Effect {
    if let credentials, credentials == rejectedPassword { throw snapshot.rejection ?? CommandFailure(.signInRequired) }
    install(credentials)
    unsaved = (credentials, snapshot.generation)
    return .write
  }

  mutating func loginBegan() -> Int {
    snapshot.loginsInFlight += 1
    return snapshot.boundary
  }

  /// Returns nil if the login gave no credentials to use.
  mutating func loginEnded(_ result: Result<Credentials, any Error>, boundary: Int) -> Effect? {
    snapshot.loginsInFlight -= 1
    guard boundary == snapshot.boundary else { return nil }
    switch result {
    case .success(let credentials):
      rejectedPassword = nil
      return try? set(credentials)
    case .failure(let failure as CommandFailure) where snapshot.phase == .needsLogin:
      if failure.rejectsCredentials { snapshot.rejection = failure } else { fail(failure) }
    case .failure:
      break
    }
    return nil
  }

  private mutating func install(_ credentials: Credentials?) {
    if credentials == nil || (snapshot.account != nil && snapshot.account != credentials?.account) {
      snapshot.boundary += 1
    }
    if credentials != snapshot.credentials { snapshot.signIns += 1 }
    snapshot.account = credentials?.account
    snapshot.credentials = credentials
    snapshot.generation += 1
    snapshot.phase = credentials == nil ? .idle : .ready
    snapshot.unprovedRefreshes = 0
    snapshot.rejection = nil
    awaitsWrite = false
  }

  private mutating func fail(_ failure: CommandFailure) {
    snapshot.failure = ((snapshot.failure?.number ?? 0) + 1, failure)
  }
}

extension CommandFailure {
  /// Whether a login or refresh failed because of what it offered, and not because of the network or the server.
  package var rejectsCredentials: Bool {
    layer == .application || (kind == .status && [400, 401, 403, 422].contains(response?.status))
  }
}
