import Foundation
import TideoverSupport

/// How a command comes to be on the queue, beyond what it says itself.
package struct Submission: Sendable {
  var prerequisites: [AnyCommandHandle] = []
  var role: Plan.Role = .ordinary
  /// The write that this command asks about.
  var parent: Job?
  var isExplicit: Bool = true
  /// The only account that it may be sent as.
  package var owner: String?
  /// The options to use in place of the command's.
  package var options: CommandOptions?
  package var stored: StoredWrite?
}

/// What the outbox has kept of a command.
package struct StoredWrite: Sendable {
  /// The request as it was first built.
  let request: HTTPRequest
  let idempotencyKey: String?
  let doubt: EarlierDoubt?

  package init(request: HTTPRequest, idempotencyKey: String?, doubt: EarlierDoubt?) {
    self.request = request
    self.idempotencyKey = idempotencyKey
    self.doubt = doubt
  }
}

extension Submission {
  package static var ordinary: Submission { Submission() }
}

extension CommandQueue {
  /// Runs commands on this queue in one role.
  struct Runner: CommandRunner {
    let queue: CommandQueue
    let submission: Submission

    func run<C: Command>(_ command: C) async throws -> C.Output {
      try Task.checkCancellation()
      return try await queue.submit(command, submission).value
    }
  }

  private static let lastID: Locked<Int> = Locked(0)

  package func submit<C: Command>(_ command: C, _ submission: Submission) -> CommandHandle<C.Output> {
    let id = Self.lastID.withLock { id in
      id += 1
      return id
    }
    let plan: Plan
    do {
      plan = try self.plan(command, submission)
    } catch {
      let handle = CommandHandle<C.Output>(id: id, job: nil, engine: engine)
      var failure = CommandFailure(error is FileError ? .storage : .invalidRequest, wrapping: error)
      failure.isConclusive = true
      if submission.stored?.doubt != nil { (failure.delivery, failure.isWrite) = (.unknown, true) }
      let isReported = command.options.isExplicit && submission.role == .ordinary
      fail(command, handle, with: isReported ? reporting(failure) : failure)
      return handle
    }
    let job = Job(id: id, line: line, spec: spec(for: plan, submission))
    let handle = CommandHandle<C.Output>(id: id, job: job, engine: engine, isStreamed: plan.isStreamed)
    let replayGuard = plan.keyRules.map {
      ReplayGuard($0, doubtAge: submission.stored?.doubt?.age, clock: pipeline.clock)
    }
    let work = CommandWork(command, plan: plan, queue: self, handle: handle, spec: job.spec, replayGuard: replayGuard)
    job.work = work
    let looksUp = plan.hooks?.looksUp == true
    let count = submission.prerequisites.count + (looksUp ? 1 : 0)
    engine.send(.submit(job, prerequisites: count, doubt: submission.stored?.doubt, parent: submission.parent))
    guard count > 0 else { return handle }

    let unmet = Locked(submission.prerequisites.count)
    if looksUp, submission.prerequisites.isEmpty { work.lookUp(for: job) }
    for prerequisite in submission.prerequisites {
      prerequisite.whenFinished { [engine] error in
        engine.send(.prerequisiteEnded(job, error.map(CommandFailure.init(prerequisite:))))
        let wasLast = unmet.withLock { unmet in
          if error == nil { unmet -= 1 }
          return unmet == 0
        }
        if looksUp, wasLast { work.lookUp(for: job) }
      }
    }
    return handle
  }

  /// Gives a command's error to its caller and to everyone who observes it.
  func fail<C: Command>(_ command: C, _ handle: CommandHandle<C.Output>, with error: any Error, plan: Plan? = nil) {
    if observers.followsCompletions { observers.failed(command, id: handle.id, error, plan: plan) }
    handle.promise.fail(error)
  }

  /// Tells the failure listener, if there is one and this is news to the user, and returns the failure so marked.
  func reporting(_ failure: CommandFailure) -> CommandFailure {
    guard !failure.wasShown, failure.kind != .accountChanged, failure.kind != .prerequisite,
      let listener = engine.failureListener.current
    else { return failure }
    Task { await listener.value(failure) }
    var shown = failure
    shown.wasShown = true
    return shown
  }

  /// The request with a whole URL and the queue's headers.
  package func plan(request: HTTPRequest) throws -> (request: HTTPRequest, url: AbsoluteURL) {
    let base = try baseURL.get()
    var (request, url) = try request.checked(base: base)
    guard !configuration.headers.isEmpty else { return (request, url) }
    var defaults = configuration.headers
    if let base, base.origin != url.origin { defaults.removeAll { !HTTPHeaders.isHarmless($0) } }
    request.headers.addMissing(from: defaults)
    return try request.checked()
  }

  private func plan(_ command: some Command, _ submission: Submission) throws -> Plan {
    let options = submission.options ?? command.options
    var (request, url) = try plan(
      request: submission.stored?.request ?? command.makeRequest(using: configuration.coder))
    var key: String?
    if let idempotency = options.idempotency, request.method.isWrite {
      key = idempotency.apply(submission.stored?.idempotencyKey ?? RandomID.make(), to: &request)
      request = try request.checked().request
    }
    return Plan(
      request: request, url: url, options: options, role: submission.role,
      timeout: options.timeout ?? configuration.timeout,
      maxBodyBytes: options.maxBodyBytes ?? configuration.maxBodyBytes, idempotencyKey: key,
      hooks: try options.makeHooks?() ?? cacheHooks(command, request, url, options, role: submission.role),
      cookies: configuration.cookies.map { jar in
        let authenticator = configuration.authenticator
        let owner = CookieJar.Owner(
          authenticator: authenticator?.id, boundary: authenticator?.snapshot.boundary ?? 0,
          authorization: submission.role.isSignIn ? nil : request.headers["Authorization"])
        return (jar, owner)
      })
  }

  /// Logins, probes and a reconcile's questions need the server's own word.
  private func cacheHooks(
    _ command: some Command, _ request: HTTPRequest, _ url: AbsoluteURL, _ options: CommandOptions, role: Plan.Role
  ) throws -> (any CommandHooks)? {
    guard let cache = configuration.commandCache, role == .ordinary, request.method == .get,
      options.isRepeatable != false
    else {
      guard options.cacheSetting == nil else {
        throw InvalidRequest("A cache policy needs a GET, and a queue with a cache.")
      }
      return nil
    }
    let signIn = needsSignIn(request, to: url.origin, options: options) ? configuration.authenticator : nil
    let context = CacheContext(
      request: request, options: options, signIn: signIn, usesCookieJar: configuration.cookies != nil,
      clock: pipeline.clock
    ) { _ = self.submit(command, Submission(options: $0)) }
    return cache.hooks(for: context)
  }

  /// Whether a request carries the authenticator's credentials. A hand-set `Authorization` is an account of its own.
  package func needsSignIn(_ request: HTTPRequest, to origin: Origin, options: CommandOptions) -> Bool {
    options.requiresSignIn && configuration.authenticator?.serves(origin) == true
      && !request.headers.contains("Authorization")
  }

  private func spec(for plan: Plan, _ submission: Submission) -> Job.Spec {
    let options = plan.options
    var spec = Job.Spec(
      origin: plan.url.origin, endpoint: plan.url.endpoint, role: plan.role, priority: options.priority)
    spec.isExplicit = options.isExplicit && submission.isExplicit
    spec.isWrite = plan.isWrite
    spec.isRepeatable = plan.isRepeatable
    spec.needsSignIn = !plan.role.isSignIn && needsSignIn(plan.request, to: plan.url.origin, options: options)
    spec.allowsExpensive = options.allowsExpensiveNetwork
    spec.allowsConstrained = options.allowsConstrainedNetwork
    spec.timeout = max(plan.timeout.seconds, 0.001)
    spec.sparesMovement = (options.timeout == nil && configuration.isTimeoutDefault) || plan.isStreamed
    spec.deadline = options.deadline?.seconds ?? .infinity
    spec.replayLifetime = plan.keyRules?.keyLifetime.seconds ?? .infinity
    spec.listener = options.listener
    spec.owner = submission.owner
    spec.isDurable = submission.stored != nil
    return spec
  }

  func healthCheck() -> (spec: Job.Spec, work: any Work)? {
    let submission = Submission(role: .healthCheck, isExplicit: false)
    let command = configuration.healthCheck.map { Request<Data>($0).with { $0.requiresSignIn = false } }
    guard let command, let plan = try? plan(command, submission), !plan.isWrite else { return nil }
    return (spec(for: plan, submission), HealthCheckWork(plan: plan, pipeline: pipeline, engine: engine))
  }
}

extension CommandFailure {
  /// Keeps only the first cause, so that a long chain of dependants does not nest its failures.
  fileprivate init(prerequisite error: any Error) {
    let failure = error as? CommandFailure
    guard let failure, failure.kind == .prerequisite else {
      self.init(.prerequisite, detail: failure?.message ?? "It was cancelled.", underlying: error)
      wasShown = failure?.wasShown == true
      return
    }
    self = failure
  }
}
