import Foundation
import TestSupport
import TideoverSupport

@testable import Tideover
@testable import TideoverOutbox

/// One submitted command. `@unchecked Sendable`: the simulation has one thread.
final class Run: Work, @unchecked Sendable {
  var intent: Intent
  let plan: Plan
  let job: Job
  var turn: Claim.Turn?
  var wasCancelled: Bool = false
  var flight: Flight?
  var replayGuard: ReplayGuard?
  var finished: (Result<Void, any Error>) throws -> Void = { _ in }
  var subject: (any Sendable)? { nil }

  init(_ intent: Intent, id: Int, line: Line) {
    self.intent = intent
    plan = Plan(
      request: HTTPRequest(intent.method, intent.url.text), url: intent.url, options: intent.options, role: intent.role,
      timeout: .seconds(5), maxBodyBytes: 0, idempotencyKey: intent.options.idempotency.map { _ in intent.name })
    var spec = Job.Spec(
      origin: intent.url.origin, endpoint: UInt64(id % 3), role: intent.role, priority: intent.options.priority)
    (spec.isExplicit, spec.isWrite, spec.isRepeatable) = (intent.options.isExplicit, plan.isWrite, plan.isRepeatable)
    spec.needsSignIn = intent.options.requiresSignIn && !intent.role.isSignIn
    (spec.timeout, spec.deadline) = (5, intent.options.deadline?.seconds ?? .infinity)
    spec.sparesMovement = true
    spec.replayLifetime = plan.keyRules?.keyLifetime.seconds ?? .infinity
    job = Job(id: id, line: line, spec: spec)
  }

  func perform(_ action: Scheduler.JobAction, for job: Job) {}
}

extension World {
  private static let coder: Coder = Coder()

  func submitSomething() throws {
    var intent = Intent(name: "\(nextID())", method: pick([.get, .put, .post, .post]), url: pick(Self.origins))
    if intent.method == .post, chance(0.5) {
      var rules = Idempotency()
      rules.keyLifetime = .seconds(Server.keyLifetime)
      rules.isTiedToToken = chance(0.3)
      intent.options.idempotency = rules
    }
    intent.options.isExplicit = chance(0.8)
    intent.options.requiresSignIn = intent.url == Self.origins[0]
    intent.options.priority = pick([.low, .normal, .normal, .high])
    intent.reconciles = chance(0.3)
    intent.owner = intent.options.requiresSignIn ? signIn.snapshot.account : nil
    if intent.method.isWrite, chance(0.5), intent.owner != nil || !intent.options.requiresSignIn {
      intent.lane = pick([nil, "x", "y"])
      return try enqueue(intent)
    }
    if chance(0.2) { intent.options.deadline = .seconds(span(0...20)) }
    try submit(intent) { [unowned self] result in
      if case .failure(let failure as CommandFailure) = result, failure.isWriteInDoubt { return count("unknown") }
      try audit(intent, succeeded: (try? result.get()) != nil)
    }
  }

  @discardableResult
  func submit(
    _ intent: Intent, claim: Claim? = nil, finished: @escaping (Result<Void, any Error>) throws -> Void
  ) throws -> Run {
    let run = Run(intent, id: nextID(), line: pick(lines))
    (run.job.work, run.turn, run.finished) = (run, claim?.turn, finished)
    (run.job.spec.isDurable, run.job.spec.owner) = (claim != nil, claim?.entry.account)
    run.replayGuard = run.plan.keyRules.map { ReplayGuard($0, doubtAge: claim?.doubt(at: date)?.age, clock: clock) }
    runs[run.job.id] = run
    try send(.submit(run.job, doubt: claim?.doubt(at: date)))
    return run
  }

  func send(_ event: Scheduler.Event) throws {
    scheduler.handle(event, at: moment)
    for line in lines {
      let running = runs.values.count { $0.job.line === line && $0.job.phase == .running }
      try check(running <= line.limit, "the limit was exceeded")
    }
    while !scheduler.actions.isEmpty {
      switch scheduler.actions.removeFirst() {
      case .job(let job, let work, let action):
        try check(runs[job.id] != nil, "a command was acted on after it had completed")
        if let run = work as? Run { try perform(action, run) }
      case .ask(let record, let question, _, let incident, _): try ask(record, question, incident)
      case .close(let record, _, _): prompts[cause(of: record)] = nil
      case .report(_, let report): try update { $0.receive(report) }
      case .count(_, let count): try check(count > 0, "an open incident had nothing waiting")
      }
    }
  }

  private func perform(_ action: Scheduler.JobAction, _ run: Run) throws {
    switch action {
    case .submitted:
      break
    case .start(let ticket):
      run.flight = nil
      after(span(0...0.05)) { [self] in try transmit(run, ticket) }
    case .interrupt:
      try interrupt(run)
    case .reconcile(let serial, _):
      after(span(0...1)) { [self] in
        let truth: Scheduler.Finding = server.ledger[run.intent.name] == nil ? .notApplied : .applied {}
        try send(
          .reconciled(
            run.job, serial: serial, !run.intent.reconciles ? .unavailable : chance(0.3) ? .cannotTellYet : truth))
      }
    case .renew(let generation, let failure):
      try update { $0.rejected(generation: generation, failure) }
    case .finish(let outcome, _):
      (runs[run.job.id], run.flight) = (nil, nil)
      switch outcome {
      case .success, .applied: try run.finished(.success(()))
      case .cancelled: try run.finished(.failure(CancellationError()))
      case .failure(let failure): try run.finished(.failure(failure))
      }
    }
  }

  private func transmit(_ run: Run, _ ticket: Scheduler.Ticket) throws {
    let isMarked =
      try run.turn.map {
        try table.mark(
          $0, attempt: ticket.startCount, isRestart: ticket.isRestart, isInDoubt: ticket.isInDoubt, at: date)
      } ?? true
    do { try run.replayGuard?.check(token: ticket.credentials?.token, isReplay: ticket.isInDoubt) } catch {
      count("replay refused")
      let judge = Judge(plan: run.plan, coder: Self.coder, record: .init(), isInDoubt: true, clock: clock)
      return try fail(run, ticket, judge.judge(error, wasInterrupted: false))
    }
    guard isMarked, scheduler.mayTransmit(run.job, serial: ticket.serial, at: clock.seconds) else {
      return try end(run, ticket, .failure(TransportError(.cancelled, stage: .notSent)))
    }
    try check(!run.wasCancelled, "\(run.intent.name) was sent after it was cancelled")
    if let sender = ticket.credentials?.account {
      try check(run.intent.owner ?? sender == sender, "\(run.intent.name) went out as \(sender)")
      run.intent.owner = sender
    }
    try check(clock.seconds < run.job.deadline, "\(run.intent.name) was sent after its deadline")
    let flight = Flight(ticket, result: try serve(run.intent, ticket.credentials))
    run.flight = flight
    if server.faultsAhead > 0, !isCalm {
      server.faultsAhead -= 1
      after(span(0...0.05), strikePhone)
    }
    guard let result = flight.result else { return }
    if server.isLinkSlow, case .success = result { return trickle(run, flight, seconds: Int(span(6...12))) }
    after(chance(0.1) ? span(0...4) : span(0...0.2)) { [self] in if !flight.isSilent { try land(run, flight, result) } }
  }

  /// Ends a flight, unless it has ended already.
  func land(_ run: Run, _ flight: Flight, _ result: Result<HTTPResponse, TransportError>) throws {
    guard run.flight === flight else { return }
    run.flight = nil
    try end(run, flight.ticket, result)
  }

  private func interrupt(_ run: Run) throws {
    guard let flight = run.flight else { return }
    let isTimeout = run.job.phase == .running && run.job.ending == nil
    try check(!(isTimeout && flight.isMoving), "\(run.intent.name) timed out while it was moving")
    // Now and then a transport is slow to stop.
    after(chance(0.1) ? 2 : 0) { [self] in try land(run, flight, .failure(TransportError(.cancelled, stage: .sent))) }
  }

  private func end(_ run: Run, _ ticket: Scheduler.Ticket, _ result: Result<HTTPResponse, TransportError>) throws {
    var record = Exchange.Record(delivery: .unknown, wasAuthorized: ticket.credentials != nil, reachedTransport: true)
    var judge: Judge {
      Judge(plan: run.plan, coder: Self.coder, record: record, isInDoubt: ticket.isInDoubt, clock: clock)
    }
    let diagnosis: Diagnosis
    switch result {
    case .failure(let error):
      if error.stage == .notSent { record.delivery = .notSent }
      diagnosis = judge.judge(error, wasInterrupted: error.kind == .cancelled)
    case .success(let response):
      (record.status, record.wasAnswered) = (response.status, true)
      if (400...499).contains(response.status) { record.delivery = .refused }
      guard case .failure(let found) = judge.judge(response, decode: { _ in }) else {
        return try send(.attemptEnded(run.job, serial: ticket.serial, .success {}))
      }
      diagnosis = found
    }
    try fail(run, ticket, diagnosis)
  }

  private func fail(_ run: Run, _ ticket: Scheduler.Ticket, _ diagnosis: Diagnosis) throws {
    if let turn = run.turn {
      try table.unmark(
        turn, attempt: ticket.startCount, diagnosis.reported, isInDoubt: diagnosis.leavesDoubt(after: ticket.isInDoubt))
    }
    try send(.attemptEnded(run.job, serial: ticket.serial, .failure(diagnosis)))
  }
}
