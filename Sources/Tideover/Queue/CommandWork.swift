import Foundation
import TideoverSupport

/// Outside the generic class, so that using it needs no lookup of type metadata.
private struct WorkState {
  var task: Task<Void, Never>?
  var resultFetch: Box<Redirect>?
}

/// Carries out the scheduler's actions for one command.
final class CommandWork<C: Command>: Work {
  private let command: C
  private let plan: Plan
  private let queue: CommandQueue
  private let handle: CommandHandle<C.Output>
  private let isExplicit: Bool
  private let isDurable: Bool
  private let replayGuard: ReplayGuard?
  private let state: Locked<WorkState> = Locked(WorkState())

  init(
    _ command: C, plan: Plan, queue: CommandQueue, handle: CommandHandle<C.Output>, spec: Job.Spec,
    replayGuard: ReplayGuard?
  ) {
    self.replayGuard = replayGuard
    self.command = command
    self.plan = plan
    self.queue = queue
    self.handle = handle
    (isExplicit, isDurable) = (spec.isExplicit, spec.isDurable)
  }

  var subject: (any Sendable)? { command }

  func perform(_ action: Scheduler.JobAction, for job: Job) {
    switch action {
    case .submitted(let activity):
      queue.observers.activity.set(activity)
      queue.observers.events.send(event(.submitted))
    case .start(let ticket):
      launch(isQuick: startsQuickly) { await self.attempt(job, ticket) }
    case .interrupt:
      state.withLock { $0.task }?.cancel()
    case .reconcile(let serial, let failure):
      launch { await self.queue.engine.send(.reconciled(job, serial: serial, self.reconcile(job, failure))) }
    case .renew(let generation, let failure):
      let runner = CommandQueue.Runner(queue: queue, submission: Submission(role: .refresh, isExplicit: false))
      queue.configuration.authenticator?.update(runner: runner) { $0.rejected(generation: generation, failure) }
    case .finish(let outcome, let activity):
      queue.observers.activity.set(activity)
      finish(outcome)
    }
  }

  /// Asks the hooks for a ready answer. The job stays blocked until this is done.
  func lookUp(for job: Job) {
    Task.detached { [self] in
      do {
        let hasFallback = try await plan.hooks?.lookUp { response in
          let decoded = await Result {
            try await plan.decoding {
              // It may have been cancelled while it waited its turn.
              guard self.handle.promise.result == nil else { throw CancellationError() }
              return try self.decodeStored(response)
            }
          }
          guard case .success(let output) = decoded else { return false }
          queue.engine.send(.resolved(job, delivering(output)))
          return true
        }
        queue.engine.send(.lookedUp(job, hasFallback: hasFallback == true))
      } catch {
        queue.engine.send(
          .prerequisiteEnded(job, error as? CommandFailure ?? CommandFailure(.storage, wrapping: error)))
      }
    }
  }

  /// Puts a stored reply through this command's own checks, which may differ from those that it once passed.
  private func decodeStored(_ response: HTTPResponse) throws -> C.Output {
    guard plan.options.accepts(response.status), coder.applicationError(in: response) == nil else {
      throw CommandFailure(.status)
    }
    return try command.decode(response, using: coder)
  }

  private var coder: Coder {
    var coder = queue.pipeline.coder
    if !plan.options.usesEnvelope { coder.envelope = nil }
    return coder
  }

  /// Detached, because the thread that happens to start an attempt has nothing to do with its command.
  private func launch(isQuick: Bool = false, _ body: @escaping @Sendable () async -> Void) {
    let task = isQuick ? Task.startingHere(body) : Task.detached(operation: body)
    state.withLock { $0.task = task }
  }

  /// Whether the start of an attempt is short, and all ours, so that it need not wake another thread.
  private var startsQuickly: Bool {
    queue.pipeline.startsQuickly && plan.hooks == nil && handle.progressChanges == nil
      && queue.configuration.authenticator?.configuration.hasOwnAuthorize != true
  }

  /// Only waits. The steps between are kept out of line, or they would swell the frame that each task allocates.
  private func attempt(_ job: Job, _ ticket: Scheduler.Ticket) async {
    let exchange = begin(job, ticket)
    var response: HTTPResponse?
    let verdict: Judge.Verdict<Scheduler.Delivered>
    do {
      let reply = try await exchange.perform()
      response = reply
      verdict =
        plan.options.decodeQueue == nil
        ? judge(reply, of: exchange) : try await plan.decoding { self.judge(reply, of: exchange) }
    } catch {
      verdict = exchange.verdict(on: error)
    }
    if let cache = queue.configuration.commandCache, case let urls = exchange.changedURLs(after: response),
      !urls.isEmpty
    {
      await cache.invalidate(urls)
    }
    if let hooks = plan.hooks, case .success = verdict, let response { await hooks.didValidate(response) }
    end(job, ticket, exchange, verdict, status: response?.status)
  }

  @inline(never)
  private func begin(_ job: Job, _ ticket: Scheduler.Ticket) -> Exchange {
    let engine = queue.engine
    queue.observers.events.send(event(.attemptStarted, attempt: ticket.number))
    var setting = Exchange.Setting(ticket, for: job, engine: engine)
    setting.replayGuard = replayGuard
    if ticket.fetchesResult { setting.resultFetch = state.withLock { $0.resultFetch }?.value }
    setting.authorize = queue.configuration.authenticator?.configuration.authorize
    setting.credentials = ticket.credentials
    if let progress = handle.progressChanges {
      setting.monitor = TransferMonitor(clock: queue.pipeline.clock, timeout: plan.timeout, publish: progress.set) {
        [serial = ticket.serial] in engine.send(.progressed(job, serial: serial, isPaused: $0))
      }
    }
    return Exchange(plan, pipeline: queue.pipeline, setting: setting)
  }

  @inline(never)
  private func judge(_ response: HTTPResponse, of exchange: Exchange) -> Judge.Verdict<Scheduler.Delivered> {
    let coder = coder
    return exchange.verdict(on: response, coder: coder) { delivering(try command.decode($0, using: coder)) }
  }

  @inline(never)
  private func end(
    _ job: Job, _ ticket: Scheduler.Ticket, _ exchange: Exchange, _ verdict: Judge.Verdict<Scheduler.Delivered>,
    status: Int?
  ) {
    func report(_ result: Scheduler.AttemptResult, _ error: (any Error)? = nil) {
      queue.observers.events.send(
        event(
          .attemptEnded, attempt: ticket.number, status: status,
          duration: queue.pipeline.clock.now - Duration(clampingSeconds: ticket.startedAt), error))
      queue.engine.send(.attemptEnded(job, serial: ticket.serial, result))
    }
    switch verdict {
    case .success(let output):
      report(.success(output))
    case .failure(var diagnosis):
      if diagnosis.fetchesResult { state.withLock { $0.resultFetch = exchange.record.resultFetch.map(Box.init) } }
      let isInDoubt = diagnosis.leavesDoubt(after: ticket.isInDoubt)
      let advice = plan.hooks?.didFail(diagnosis.reported, attempt: ticket.startCount, isInDoubt: isInDoubt)
      diagnosis.madeProgress = advice == .madeProgress
      if advice == .neverRepeat { diagnosis.mayRepeat = false }
      report(.failure(diagnosis), diagnosis.failure)
    }
  }

  private func reconcile(_ job: Job, _ failure: CommandFailure) async -> Scheduler.Finding {
    let engine = queue.engine
    let submission = Submission(
      role: .reconcile, parent: job, isExplicit: isExplicit, owner: engine.read { _ in job.spec.owner })
    let context = ReconcileContext(
      failure: failure, idempotencyKey: plan.idempotencyKey,
      runner: CommandQueue.Runner(queue: queue, submission: submission))
    return switch try? await command.reconcile(context).finding {
    case .applied(let output): .applied(delivering(output))
    case .notApplied: .notApplied
    case .unavailable: .unavailable
    case .cannotTellYet, nil: .cannotTellYet
    }
  }

  private func delivering(_ output: C.Output) -> Scheduler.Delivered { { self.succeed(output) } }

  private func finish(_ outcome: Scheduler.Outcome) {
    switch outcome {
    case .success(let deliver):
      deliver()
    case .cancelled:
      fail(CancellationError())
    case .failure(let failure):
      guard let stored = plan.hooks?.fallback(for: failure) else { return fail(failure) }
      succeed(or: failure) { try decodeStored(stored) }
    case .applied(let attempts):
      var failure = CommandFailure.outputLost
      (failure.attempts, failure.wasShown) = (attempts, true)
      succeed(or: failure) { try command.decode(HTTPResponse(status: 204), using: coder) }
    }
  }

  @inline(never)
  private func succeed(or failure: CommandFailure, _ decode: () throws -> C.Output) {
    do { succeed(try decode()) } catch { fail(failure) }
  }

  private func succeed(_ output: C.Output) {
    wrapUp()
    if queue.observers.followsCompletions { queue.observers.completed(command, id: handle.id, output, plan: plan) }
    handle.promise.succeed(output)
  }

  private func fail(_ error: CancellationError) {
    wrapUp()
    queue.fail(command, handle, with: error, plan: plan)
  }

  private func fail(_ failure: CommandFailure) {
    wrapUp()
    // A stored write that will run again has not failed yet, and one that was not sent in this run is old news.
    let isNews = !isDurable || (failure.isConclusive && failure.attempts > 0)
    let isReported = isExplicit && plan.role == .ordinary && isNews
    queue.fail(command, handle, with: isReported ? queue.reporting(failure) : failure, plan: plan)
  }

  private func wrapUp() {
    plan.hooks?.didFinish()
    handle.progressChanges?.end()
  }

  private func event(
    _ kind: CommandEvent.Kind, attempt: Int? = nil, status: Int? = nil, duration: Duration? = nil,
    _ error: (any Error)? = nil
  ) -> CommandEvent {
    CommandEvent(
      kind: kind, id: handle.id, commandType: C.self, request: plan.request.description, attempt: attempt,
      status: status, duration: duration, error: error)
  }
}
