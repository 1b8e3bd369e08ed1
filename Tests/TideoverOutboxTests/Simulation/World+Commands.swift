import Foundation
import TestSupport
import TideoverSupport

@testable import Tideover
@testable import TideoverOutbox

/// One submitted command, or a probe that the scheduler has made. `@unchecked Sendable`: the simulation has one thread.
final class Run: @unchecked Sendable {
  static let timeout: Double = 8

  var intent: Intent
  let plan: Plan
  let record: CommandRecord
  var claim: Claim?
  var wasCancelled: Bool = false
  var holdsSlot: Bool = true
  var flight: Flight?
  var replayGuard: ReplayGuard?
  var finished: (Result<Void, any Error>) throws -> Void = { _ in }

  init(_ intent: Intent, makeRecord: (Plan) -> CommandRecord) {
    self.intent = intent
    plan = Plan(
      request: HTTPRequest(intent.method, intent.url.text), url: intent.url, options: intent.options, role: intent.role,
      timeout: .seconds(Self.timeout), maxBodyBytes: 0,
      idempotencyKey: intent.options.idempotency.map { _ in intent.name })
    record = makeRecord(plan)
  }
}

/// The world carries out every action itself, so the scheduler's workers and its account need do nothing.
final class StandIn: Worker, CredentialSource {
  var subject: (any Sendable)? { nil }

  func perform(_ action: WorkerAction, for record: CommandRecord) {}

  func receive(_ report: AccountSignIn.Report) {}
}

extension World {
  private static let coder: Coder = Coder()

  func submitSomething() throws {
    var intent = makeIntent(pick([.get, .get, .put, .post, .post]))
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

  func makeIntent(_ method: HTTPMethod) -> Intent {
    var intent = Intent(name: "\(nextID())", method: method, url: pick(Self.origins))
    if intent.method == .post, chance(0.5) {
      var rules = Idempotency()
      rules.keyLifetime = .seconds(Server.keyLifetime)
      rules.isTiedToToken = chance(0.3)
      intent.options.idempotency = rules
    }
    intent.options.isExplicit = chance(0.8)
    intent.options.requiresSignIn = intent.url == Self.origins[0]
    intent.options.priority = pick([.low, .normal, .normal, .high])
    intent.endpoint = pick([0, 1, 2])
    intent.reconciles = chance(0.3)
    intent.owner = intent.options.requiresSignIn ? signIn.snapshot.account : nil
    return intent
  }

  @discardableResult
  func submit(
    _ intent: Intent, claim: Claim? = nil, finished: @escaping (Result<Void, any Error>) throws -> Void
  ) throws -> Run {
    let number = nextID()
    let run = Run(intent) { plan in
      var spec = CommandSpec(url: intent.url, endpoint: intent.endpoint, role: intent.role)
      spec.priority = intent.options.priority
      spec.isExplicit = intent.options.isExplicit
      spec.isWrite = plan.isWrite
      spec.isRepeatable = plan.isRepeatable
      spec.needsSignIn = intent.options.requiresSignIn && !intent.role.isSignIn
      spec.timeout = Run.timeout
      spec.deadline = intent.options.deadline?.seconds ?? .infinity
      spec.sparesMovement = true
      spec.replayLifetime = plan.keyRules?.keyLifetime.seconds ?? .infinity
      spec.isDurable = claim != nil
      spec.owner = claim?.entry.account
      return CommandRecord(number: number, queue: pick(queues), spec: spec)
    }
    let doubt = claim?.doubt.map { EarlierDoubt(age: $0.age(at: date), isConclusive: $0.isUnknown) }
    run.record.worker = standIn
    run.claim = claim
    run.finished = finished
    run.replayGuard = run.plan.keyRules.map { ReplayGuard($0, doubtAge: doubt?.age, clock: clock) }
    runs[number] = run
    try send(.submit(run.record, doubt: doubt))
    return run
  }

  func send(_ event: SchedulerEvent) throws {
    scheduler.handle(event, at: moment)
    try scheduler.checkInvariants()
    for queue in queues {
      let running = runs.values.count { $0.record.queue == queue && $0.record.life.phase == .running && $0.holdsSlot }
      try check(running <= scheduler.admission.queues[queue].limit, "the limit was exceeded")
    }
    while !scheduler.actions.isEmpty {
      switch scheduler.actions.removeFirst() {
      case .command(let record, _, let action):
        if case .submitted = action, record.life.spec.role.isProbe { adoptProbe(record) }
        guard let run = runs[record.number] else { throw TestFailure("a command was acted on after it had completed") }
        try perform(action, run)
      case .ask(let call, _): try ask(call)
      case .close(let incident, _): if let cause = causes.removeValue(forKey: incident) { prompts[cause] = nil }
      case .report(_, let report): try update { $0.receive(report) }
      case .publishCount(_, let count): try check(count > 0, "an open incident had nothing waiting")
      case .release: break
      }
    }
  }

  private func adoptProbe(_ record: CommandRecord) {
    let spec = record.life.spec
    let name = spec.role == .healthCheck ? "health check" : "OPTIONS"
    count(name)
    let intent = Intent(name: name, method: .options, url: spec.url, endpoint: spec.endpoint, role: spec.role)
    runs[record.number] = Run(intent) { _ in record }
  }

  private func perform(_ action: WorkerAction, _ run: Run) throws {
    switch action {
    case .submitted, .streamOpened:
      break
    case .start(let permit):
      run.flight = nil
      run.holdsSlot = true
      let shares = run.intent.method == .get && chance(0.1)
      after(span(0...0.05)) { [self] in try shares ? shareRequest(run, permit) : transmit(run, permit) }
    case .interrupt:
      try interrupt(run)
    case .reconcile(let serial, _):
      after(span(0...1)) { [self] in
        let truth: ReconcileFinding = server.ledger[run.intent.name] == nil ? .notApplied : .applied {}
        try send(
          .reconciled(
            run.record, serial: serial, !run.intent.reconciles ? .unavailable : chance(0.3) ? .cannotTellYet : truth))
      }
    case .renew(let generation, let failure):
      try update { $0.rejected(generation: generation, failure) }
    case .refreshEarly(let generation, let time):
      try update { $0.due(generation: generation, usableUntil: time) }
    case .finish(let outcome, _):
      runs[run.record.number] = nil
      run.flight = nil
      switch outcome {
      case .success, .applied: try run.finished(.success(()))
      case .cancelled: try run.finished(.failure(CancellationError()))
      case .failure(let failure): try run.finished(.failure(failure))
      }
    }
  }

  /// Waits for an identical request, as a cache makes a read do. If that one fails, this one goes back in the queue.
  private func shareRequest(_ run: Run, _ permit: AttemptPermit) throws {
    count("shared request")
    try giveUpSlot(run, permit, .sharingRequest)
    after(span(0...3)) { [self] in
      guard chance(0.5) else { return try end(run, permit, .success(.ok)) }
      let classifier = ResultClassifier(
        plan: run.plan, coder: Self.coder, record: .init(), isInDoubt: false, clock: clock)
      try fail(run, permit, classifier.classify(Interruption.requeued, interruption: nil))
    }
  }

  private func giveUpSlot(_ run: Run, _ permit: AttemptPermit, _ sign: AttemptSign) throws {
    if run.record.life.isLive(permit.serial, at: clock.seconds) { run.holdsSlot = false }
    try send(.attemptReported(run.record, serial: permit.serial, sign))
  }

  private func transmit(_ run: Run, _ permit: AttemptPermit) throws {
    let isMarked =
      try run.claim.map {
        try table.mark(
          $0.turn, attempt: permit.startCount, isRestart: permit.isRestart, isInDoubt: permit.isInDoubt, at: date)
      } ?? true
    guard isMarked else {
      count("turn lost")
      return try send(.cancel(run.record))
    }
    do { try run.replayGuard?.check(token: permit.credentials?.token, isReplay: permit.isInDoubt) } catch {
      count("replay refused")
      let classifier = ResultClassifier(
        plan: run.plan, coder: Self.coder, record: .init(), isInDoubt: true, clock: clock)
      return try fail(run, permit, classifier.classify(error, interruption: nil))
    }
    guard run.record.life.mayTransmit(permit.serial, at: clock.seconds) else {
      return try end(run, permit, .failure(TransportError(.cancelled, stage: .notSent)))
    }
    if let claim = run.claim { try checkDeparture(of: run.intent, claim) }
    try check(!run.wasCancelled, "\(run.intent.name) was sent after it was cancelled")
    if let sender = permit.credentials?.account {
      try check(run.intent.owner ?? sender == sender, "\(run.intent.name) went out as \(sender)")
      run.intent.owner = sender
    }
    try check(clock.seconds < run.record.life.deadline, "\(run.intent.name) was sent after its deadline")
    let flight = Flight(permit, result: try serve(run.intent, permit.credentials))
    run.flight = flight
    if server.faultsAhead > 0, !isCalm {
      server.faultsAhead -= 1
      after(span(0...0.05), strikePhone)
    }
    guard let result = flight.result else { return }
    if run.intent.method == .get, (try? result.get())?.status == 200, chance(0.1) {
      count("stream")
      try giveUpSlot(run, permit, .streamOpened)
    } else if run.intent.method == .get, (try? result.get())?.status == 200, chance(0.1) {
      return try stayOpen(run, flight)
    }
    if server.isLinkSlow, case .success = result { return trickle(run, flight, seconds: Int(span(9...15))) }
    after(chance(0.1) ? span(0...4) : span(0...0.2)) { [self] in if !flight.isSilent { try land(run, flight, result) } }
  }

  /// Makes a read a live connection, which outlasts its timeout and may be proved late or never.
  private func stayOpen(_ run: Run, _ flight: Flight) throws {
    count("live connection")
    try giveUpSlot(run, flight.permit, .connection(.opened))
    after(chance(0.5) ? 0 : span(0...3)) { [self] in
      try send(.attemptReported(run.record, serial: flight.permit.serial, .connection(.proved)))
    }
    after(span(0...40)) { [self] in try land(run, flight, .success(.ok)) }
  }

  /// Ends a flight, unless it has ended already.
  func land(_ run: Run, _ flight: Flight, _ result: Result<HTTPResponse, TransportError>) throws {
    guard run.flight === flight else { return }
    run.flight = nil
    try end(run, flight.permit, result)
  }

  private func interrupt(_ run: Run) throws {
    guard let flight = run.flight else { return }
    let reason = run.record.interruption
    if reason == .requeued { count("slot reclaimed") }
    let isOurChoice = reason == .timeout || reason == .requeued
    try check(!(isOurChoice && flight.isMoving), "\(run.intent.name) was cut while it was moving")
    try check(reason != .requeued || !run.plan.isWrite, "the write \(run.intent.name) was cut for its slot")
    // Now and then a transport is slow to stop.
    after(chance(0.1) ? 2 : 0) { [self] in try land(run, flight, .failure(TransportError(.cancelled, stage: .sent))) }
  }

  private func end(_ run: Run, _ permit: AttemptPermit, _ result: Result<HTTPResponse, TransportError>) throws {
    var record = Exchange.Record(delivery: .unknown, wasAuthorized: permit.credentials != nil, reachedTransport: true)
    var classifier: ResultClassifier {
      ResultClassifier(plan: run.plan, coder: Self.coder, record: record, isInDoubt: permit.isInDoubt, clock: clock)
    }
    let diagnosis: Diagnosis
    switch result {
    case .failure(let error):
      if error.stage == .notSent { record.delivery = .notSent }
      diagnosis = classifier.classify(error, interruption: run.record.interruption)
    case .success(let response):
      record.status = response.status
      record.wasAnswered = true
      if (400...499).contains(response.status) { record.delivery = .refused }
      guard case .failure(let found) = classifier.classify(response, decode: { _ in }) else {
        return try send(.attemptEnded(run.record, serial: permit.serial, .success {}))
      }
      diagnosis = found
    }
    try fail(run, permit, diagnosis)
  }

  private func fail(_ run: Run, _ permit: AttemptPermit, _ diagnosis: Diagnosis) throws {
    if let turn = run.claim?.turn {
      try table.unmark(
        turn, attempt: permit.startCount, diagnosis.reported, isInDoubt: diagnosis.leavesDoubt(after: permit.isInDoubt))
    }
    try send(.attemptEnded(run.record, serial: permit.serial, .failure(diagnosis)))
  }
}
