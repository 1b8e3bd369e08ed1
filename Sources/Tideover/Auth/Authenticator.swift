import Foundation
import TideoverSupport

/// Holds the signed-in account for any number of queues, and refreshes its credentials once for all of them.
///
/// ```swift
/// let auth = Authenticator(for: api, store: KeychainCredentialStore(service: "bank")) { $0.refresh = oauth.refresh }
/// let queue = CommandQueue(baseURL: api) { $0.authenticator = auth }
/// ```
public final class Authenticator: Sendable {
  /// How credentials are attached and renewed.
  public struct Configuration: Sendable {
    /// The origins that may be sent the credentials.
    public var origins: Set<Origin>
    /// Makes the command that renews rejected credentials; nil means that only a login can.
    public var refresh: @Sendable (Credentials) -> (any Command<Credentials>)? = { _ in nil }
    /// Makes the command that tells the provider of a sign-out, such as ``OAuth2/revoke(_:)``.
    public var revoke: (@Sendable (Credentials) -> (any Command<Void>)?)?
    /// Recognises a 3xx or 4xx reply, other than a 401, by which the server says that the session is over.
    ///
    /// Such a reply is treated as a 401, so it must also mean that a write was not applied. A redirect to the login page
    /// is the usual example.
    public var isRejection: (@Sendable (HTTPResponse) -> Bool)?
    /// Puts credentials in a request, just before each send. Replace it to sign requests or to use another header.
    public var authorize: @Sendable (inout HTTPRequest, Credentials) throws -> Void = { request, credentials in
      guard credentials.sessionCookie == nil else { return }
      request.headers["Authorization"] = credentials.scheme + " " + credentials.token
    }
    /// Told when credentials could not be saved. They stay in use, and saving is tried again.
    public var onSaveFailure: @Sendable (any Error) -> Void = { _ in }

    /// Finds the provider that refreshes and revokes, if its endpoints have to be discovered first.
    package var findProvider: (@Sendable (any CommandRunner) async throws -> OAuth2)?
  }

  let configuration: Configuration
  /// Unlike its address, this is never given to a later authenticator.
  let id: UUID = UUID()

  /// That of a test's recovery center, once one of its queues uses this authenticator.
  let tracker: Locked<WorkTracker> = Locked(.none)
  /// That of the latest recovery center whose queue uses this authenticator.
  let clock: Locked<any RecoveryClock> = Locked(SystemClock())
  let dependants: Locked<Dependants> = Locked(Dependants())
  let partialDownloads: PartialDownloads = PartialDownloads()
  let store: any CredentialStore

  /// Before a login is asked for, another process that shares the store gets this long to save what it has refreshed.
  private static let delayOfLastLook: DispatchTimeInterval = .milliseconds(250)

  private let storeQueue: DispatchQueue = DispatchQueue(label: "tideover.credentials")
  private let state: Locked<SignInState> = Locked(SignInState())
  private let snapshots: Broadcast<SignInSnapshot> = Broadcast()

  /// Makes an authenticator whose credentials go only to the origin of `url`.
  public init(
    for url: URL, store: any CredentialStore = MemoryCredentialStore(),
    configure: (inout Configuration) -> Void = { _ in }
  ) {
    var configuration = Configuration(origins: Origin(url).map { [$0] } ?? [])
    configure(&configuration)
    self.configuration = configuration
    self.store = store
  }

  /// The account that is signed in, or whose credentials have expired; it throws if the store cannot be read.
  public var account: String? {
    get async throws {
      if case let snapshot = snapshot, snapshot.generation > 0 { return snapshot.account }
      return try await onStoreQueue { [self] in
        let found = try store.load()
        update { $0.didRead(.success(found), for: .userRetried, generation: 0) }
        return snapshot.account
      }
    }
  }

  /// Uses `credentials` from now on. Another account's unfinished commands fail.
  ///
  /// It throws if they are the password that was just rejected, or if they could not be saved and so last only
  /// until the process ends.
  public func signIn(_ credentials: Credentials) async throws {
    _ = try change { try $0.set(credentials) }
    try await saveChanges()
  }

  /// Comparing with the first origin is far cheaper than hashing, and most authenticators have only one.
  func serves(_ origin: Origin) -> Bool {
    configuration.origins.first == origin || configuration.origins.contains(origin)
  }

  var snapshot: SignInSnapshot { state.withLock { $0.snapshot } }

  /// It grows with each sign-out and each switch of account, and not with a first sign-in.
  package var boundary: Int { snapshot.boundary }

  func observe(_ receive: @escaping @Sendable (SignInSnapshot) -> Void) -> Registration {
    snapshots.observe(receive)
  }

  /// Calls `receive` for each sign-in, sign-out and switch of account, and not for a refresh.
  package func observeAccount(_ receive: @escaping @Sendable (_ old: String?, _ new: String?) -> Void) -> Registration {
    observeChanges { old, new in
      if new.account != old.account || new.boundary != old.boundary { receive(old.account, new.account) }
    }
  }

  /// Calls `receive` each time the credentials become different ones, so that what they were refused may be tried again.
  package func observeCredentials(_ receive: @escaping @Sendable () -> Void) -> Registration {
    observeChanges { old, new in if new.signIns != old.signIns { receive() } }
  }

  /// Leaves out the snapshots that arrive out of turn.
  private func observeChanges(_ receive: @escaping @Sendable (_ old: SignInSnapshot, _ new: SignInSnapshot) -> Void)
    -> Registration
  {
    let last = Locked(snapshot)
    @Sendable func advance(to new: SignInSnapshot) -> SignInSnapshot {
      last.withLock { last in
        defer { if new.version > last.version { last = new } }
        return last
      }
    }
    let registration = observe { new in
      let old = advance(to: new)
      if new.version > old.version { receive(old, new) }
    }
    // A change that came just before the observer was in place must not pass for news when the next snapshot comes.
    _ = advance(to: snapshot)
    return registration
  }

  /// Tells time by a recovery center's clock from now on. Only a test's has a time of its own.
  func use(_ new: any RecoveryClock) {
    let old = clock.exchange(new)
    if !(old is SystemClock && new is SystemClock) { change { $0.readExpiry() } }
  }

  func logIn(_ login: @Sendable () async throws -> Credentials) async throws {
    let boundary = change { $0.loginBegan() }
    for jar in cookieJars { jar.change { $0.loginBegan(id) } }
    let result = await Result { try await login() }
    if let old = snapshot.account, case .success(let new) = result, new.account != old, snapshot.boundary == boundary {
      for jar in cookieJars { jar.change { $0.loginSwitchesAccount(id, from: boundary) } }
    }
    let effect = change { $0.loginEnded(result, boundary: boundary) }
    _ = try result.get()
    guard effect != nil else { throw CommandFailure(.accountChanged) }
    try? await saveChanges()
  }

  /// Applies an event, and carries out its effect. A refresh needs `runner`.
  func update(runner: (any CommandRunner)? = nil, _ event: (inout SignInState) -> SignInState.Effect?) {
    switch change(event) {
    case nil:
      break
    case .write:
      storeQueue.async { [piece = tracker.current.begin()] in
        try? self.write()
        piece.end()
      }
    case .read(let purpose, let generation):
      let piece = tracker.current.begin()
      storeQueue.asyncAfter(deadline: purpose == .lastLook ? .now() + Self.delayOfLastLook : .now()) { [self] in
        defer { piece.end() }
        try? write()
        let result = Result { try store.load() }
        update(runner: runner) { $0.didRead(result, for: purpose, generation: generation) }
      }
    case .refresh(let credentials, let generation):
      guard let runner else { return update { $0.didRefresh(.success(nil), generation: generation) } }
      refresh(credentials, generation: generation, runner: runner)
    }
  }

  func change<Value>(_ event: (inout SignInState) throws -> Value) rethrows -> Value {
    let clock = clock.current
    let now = Expiry.Now(seconds: clock.now.seconds, date: clock.date)
    // The old state may hold the last reference to an error of the app's, which must not be released under the lock.
    let (old, value, snapshot) = try state.withLock { state in
      state.now = now
      return (state, try event(&state), state.publish())
    }
    snapshots.send(snapshot)
    return withExtendedLifetime(old) { value }
  }

  /// Runs on the store's queue.
  func write() throws {
    guard let (credentials, generation) = state.withLock({ $0.unsaved }) else { return }
    let result = Result { try store.save(credentials) }
    if case .failure(let error) = result { configuration.onSaveFailure(error) }
    change { $0.didWrite(credentials, generation: generation, succeeded: (try? result.get()) != nil) }
    try result.get()
  }

  func onStoreQueue<Value: Sendable>(_ body: @escaping @Sendable () throws -> Value) async throws -> Value {
    do { return try await onBlockingThread(storeQueue, body) } catch { throw CommandFailure(.storage, wrapping: error) }
  }
}

extension Authenticator {
  /// The account, with its credentials unless they have expired.
  package func identity() async throws -> (account: String, credentials: Credentials?)? {
    _ = try await account
    let snapshot = snapshot
    return snapshot.account.map { ($0, snapshot.credentials) }
  }
}
