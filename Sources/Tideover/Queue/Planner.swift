import Foundation
import TideoverSupport

/// Turns what a command asks for into a plan, by one queue's configuration.
final class Planner: Sendable {
  /// A timeout of zero would end an attempt before it could begin.
  private static let shortestTimeout: Double = 0.001
  /// For how many seconds a sign-out goes on trying to tell the provider.
  private static let patienceOfRevocation: Double = 3600

  let configuration: CommandQueue.Configuration

  private let baseURL: Result<AbsoluteURL?, any Error>

  init(baseURL: URL?, configuration: CommandQueue.Configuration) {
    self.baseURL = Result { try baseURL.map { try AbsoluteURL($0.absoluteString) } }
    self.configuration = configuration
  }

  /// Builds a command's request. A read is known by its body, so the same value must give the same bytes each time.
  func makeRequest(of command: some Command, options: CommandOptions) throws -> HTTPRequest {
    try command.makeRequest(using: options.isRead ? configuration.coder.sortingKeys : configuration.coder)
  }

  /// The request with a whole URL and the queue's headers.
  func resolve(_ request: HTTPRequest) throws -> (request: HTTPRequest, url: AbsoluteURL) {
    let base = try baseURL.get()
    var (request, url) = try request.checked(base: base)
    guard !configuration.headers.isEmpty else { return (request, url) }
    var defaults = configuration.headers
    if let base, base.origin != url.origin { defaults.removeAll { !HTTPHeaders.isHarmless($0) } }
    request.headers.addMissing(from: defaults)
    return try request.checked()
  }

  /// `storedKey` is the idempotency key of an earlier run. `makeStages` gets the finished request.
  func plan(
    _ request: HTTPRequest, options: CommandOptions, role: Plan.Role, storedKey: String? = nil,
    makeStages: (HTTPRequest, AbsoluteURL) throws -> Stages = { _, _ in Stages() }
  ) throws -> Plan {
    var (request, url) = try resolve(request)
    var key: String?
    if let idempotency = options.idempotency, request.method.isWrite, options.isWrite(request.method) {
      key = idempotency.apply(storedKey ?? RandomID.make(), to: &request)
      request = try request.checked().request
    }
    return Plan(
      request: request, url: url, options: options, role: role, timeout: options.timeout ?? configuration.timeout,
      maxBodyBytes: options.maxBodyBytes ?? configuration.maxBodyBytes, idempotencyKey: key,
      stages: try makeStages(request, url), cookies: configuration.cookies.map { ($0, cookieOwner(of: request, role)) })
  }

  /// Whether a request carries the authenticator's credentials. A hand-set `Authorization` is an account of its own.
  func needsSignIn(_ request: HTTPRequest, to origin: Origin, options: CommandOptions) -> Bool {
    options.requiresSignIn && configuration.authenticator?.serves(origin) == true
      && !request.headers.contains("Authorization")
  }

  func spec(for plan: Plan, _ submission: Submission) -> CommandSpec {
    let options = plan.options
    var spec = CommandSpec(url: plan.url, endpoint: plan.url.endpoint, role: plan.role, priority: options.priority)
    spec.isExplicit = options.isExplicit && submission.isExplicit
    spec.isWrite = plan.isWrite
    spec.isRepeatable = plan.isRepeatable
    spec.needsSignIn = !plan.role.isSignIn && needsSignIn(plan.request, to: plan.url.origin, options: options)
    spec.allowsExpensive = options.allowsExpensiveNetwork
    spec.allowsConstrained = options.allowsConstrainedNetwork
    spec.timeout = max(plan.timeout.seconds, Self.shortestTimeout)
    spec.sparesMovement = (options.timeout == nil && configuration.isTimeoutDefault) || plan.isStreamed
    spec.deadline = options.deadline?.seconds ?? .infinity
    spec.replayLifetime = plan.keyRules?.keyLifetime.seconds ?? .infinity
    spec.outlivesSuspension = plan.stages.transport != nil
    spec.listener = options.listener
    spec.owner = submission.owner
    spec.isDurable = submission.stored != nil || plan.role == .revocation || (plan.stages.isLive && !plan.isWrite)
    if plan.role == .revocation { spec.deadline = min(spec.deadline, Self.patienceOfRevocation) }
    return spec
  }

  private func cookieOwner(of request: HTTPRequest, _ role: Plan.Role) -> CookieJar.Owner {
    CookieJar.Owner(
      authenticator: configuration.authenticator?.id, boundary: configuration.authenticator?.snapshot.boundary ?? 0,
      authorization: role.isSignIn ? nil : request.headers["Authorization"], isLogin: role == .login)
  }
}
