import TideoverSupport

/// A command's built request and the rules that follow from it, the same for all its attempts.
final class Plan: Sendable {
  /// Why a command is run.
  enum Role: Sendable {
    case ordinary
    case login
    case refresh
    case healthCheck
    case reconcile

    var isSignIn: Bool { self == .login || self == .refresh }
  }

  let request: HTTPRequest
  let url: AbsoluteURL
  let options: CommandOptions
  let role: Role
  let timeout: Duration
  let maxBodyBytes: Int
  /// Whether an attempt can be left in doubt.
  let isWrite: Bool
  var idempotencyKey: String? { rare?.value.idempotencyKey }
  var hooks: (any CommandHooks)? { rare?.value.hooks }
  var cookies: (jar: CookieJar, owner: CookieJar.Owner)? { rare?.value.cookies }

  /// What most commands lack, and so should not hold room for while they wait.
  private struct Rare {
    let idempotencyKey: String?
    let hooks: (any CommandHooks)?
    let cookies: (jar: CookieJar, owner: CookieJar.Owner)?
  }

  private let rare: Box<Rare>?

  init(
    request: HTTPRequest, url: AbsoluteURL, options: CommandOptions, role: Role, timeout: Duration, maxBodyBytes: Int,
    idempotencyKey: String?, hooks: (any CommandHooks)? = nil, cookies: (jar: CookieJar, owner: CookieJar.Owner)? = nil
  ) {
    let isPlain = idempotencyKey == nil && hooks == nil && cookies == nil
    rare = isPlain ? nil : Box(Rare(idempotencyKey: idempotencyKey, hooks: hooks, cookies: cookies))
    self.request = request
    self.url = url
    self.options = options
    self.role = role
    self.timeout = timeout
    self.maxBodyBytes = maxBodyBytes
    isWrite = !role.isSignIn && (request.method.isWrite || options.isRepeatable == false)
  }

  /// Runs `body` where the command wants its decoding done.
  func decoding<Value: Sendable>(_ body: @escaping @Sendable () throws -> Value) async throws -> Value {
    guard let queue = options.decodeQueue else { return try body() }
    return try await onBlockingThread(queue, body)
  }

  /// Whether the timeout counts only stalls.
  var isStreamed: Bool { request.body?.isStreamed == true || hooks?.sink != nil }

  var isRepeatable: Bool {
    role.isSignIn || options.isRepeatable ?? (request.method.isRepeatable || idempotencyKey != nil)
  }

  /// The declaration, if the key is all that makes this command repeatable.
  var keyRules: Idempotency? {
    idempotencyKey == nil || request.method.isRepeatable || options.isRepeatable != nil ? nil : options.idempotency
  }
}
