/// What every attempt on one queue passes through.
final class Pipeline: Sendable {
  let transport: any Transport
  let middleware: [any Middleware]
  let coder: Coder
  let maxRedirects: Int
  let clock: any RecoveryClock

  init(
    transport: any Transport, middleware: [any Middleware], coder: Coder, maxRedirects: Int, clock: any RecoveryClock
  ) {
    self.transport = transport
    self.middleware = middleware
    self.coder = coder
    self.maxRedirects = maxRedirects
    self.clock = clock
  }
}

/// A command's built request and the rules that follow from it, the same for all its attempts.
struct Plan: Sendable {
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
  var idempotencyKey: String?

  /// Whether an attempt can be left in doubt.
  var isWrite: Bool { !role.isSignIn && (request.method.isWrite || options.isRepeatable == false) }

  var isRepeatable: Bool {
    role.isSignIn || options.isRepeatable ?? (request.method.isRepeatable || idempotencyKey != nil)
  }

  /// The declaration, if the key is all that makes this command repeatable.
  var keyRules: Idempotency? {
    idempotencyKey == nil || request.method.isRepeatable || options.isRepeatable != nil ? nil : options.idempotency
  }
}
