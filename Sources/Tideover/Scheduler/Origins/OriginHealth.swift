import TideoverSupport

/// Everything that is known about one origin: whether it is up, when to probe it, and how much it can take.
struct OriginHealth {
  /// What the rest of the scheduler must do about a change of health.
  enum Action: Equatable {
    /// What holds its commands may have changed.
    case updateHolds
    /// An outage has ended. If a listener could have known of it, the commands that waited get a clean slate.
    case outageEnded(kind: IncidentKind, wasConfirmed: Bool)
    /// The outage goes on, as shown by an attempt that began at this time. So an earlier Retry has not helped.
    case stillDown(since: Instant)
    /// A `Retry-After` has begun that outlasts the deadline of some command.
    case checkDeadlines
  }

  /// One attempt, as its origin knows it.
  struct Attempt {
    let command: CommandID
    let endpoint: Endpoint
    let risk: Risk
    let role: Plan.Role
    let isProbe: Bool
    let startedAt: Instant
    let number: Int
    fileprivate let epoch: Int
  }

  /// How long an origin's troubles are remembered once nothing is waiting for it.
  private static let memory: Double = 30
  /// The longest that `Retry-After` holds an origin. Some servers put a Unix time or milliseconds there.
  private static let maxRetryAfter: Double = 3600
  /// How long a probe in flight gets before news of the network sends another. It is probably on the old network.
  private static let probeGapAfterNews: Double = 0.1
  /// An outage is confirmed by the clock if no probe is due by this long after the grace period.
  private static let maxWaitForConfirmation: Double = 1

  let origin: Origin
  private(set) var lastFailure: CommandFailure?
  /// A `Retry-After` in force.
  private(set) var retryAfter: (since: Instant, until: Instant)?

  private let policy: RecoveryPolicy
  private var breaker: CircuitBreaker
  private var probes: ProbeSchedule = ProbeSchedule()
  private var shares: FairShares
  /// Grows when an outage ends. An attempt from an earlier epoch says nothing about the present.
  private var epoch: Int = 0
  /// No waiting command has an earlier deadline.
  private var earliestDeadline: WorldInstant = .infinity
  private var idleSince: Instant?

  init(_ origin: Origin, policy: RecoveryPolicy) {
    self.origin = origin
    self.policy = policy
    breaker = CircuitBreaker(policy: policy)
    shares = FairShares(policy: policy)
  }

  var outage: CircuitBreaker.Outage? { breaker.outage }
  var nextProbeAt: Instant { probes.nextProbeAt }
  /// When the trouble began that holds its commands, if any does.
  var holdingSince: Instant? { outage == nil ? retryAfter?.since : breaker.troubleSince }
  var isWorthRemembering: Bool { breaker.isWorthRemembering || retryAfter != nil || shares.isWorthRemembering }
  /// When it can be dropped, if nothing uses it until then.
  var forgetTime: Instant { max((idleSince ?? .infinity) + Self.memory, retryAfter?.until ?? -.infinity) }

  /// The incident that its trouble amounts to, once that has lasted.
  func incidentScope(at now: Instant) -> IncidentScope? {
    if let outage, outage.isConfirmed { return outage.kind == .offline ? .device : .origin(origin) }
    return retryAfterNoticeTime <= now ? .origin(origin) : nil
  }

  /// A `Retry-After` that ends about as soon as a probe would have gone never becomes an incident.
  private var retryAfterNoticeTime: Instant {
    guard let retryAfter else { return .infinity }
    let time = retryAfter.since + policy.gracePeriod.seconds
    return retryAfter.until > time + policy.maxProbeInterval.seconds ? time : .infinity
  }

  // MARK: Commands

  /// Old news is no reason to prompt, so a command that comes after a pause or a Cancel gets its own quiet retries.
  mutating func commandArrived(isExplicit: Bool, at now: Instant) -> [Action] {
    let isAfterPause = idleSince.take().map { now - $0 > policy.gracePeriod.seconds } ?? false
    guard let outage, isAfterPause || (isExplicit && outage.wasCancelled) else { return [] }
    breaker.setCancelled(false)
    breaker.restartGracePeriod(at: now)
    probes.resetBackoff()
    probes.bringForward(to: now)
    return [.updateHolds]
  }

  mutating func commandLeft(_ command: CommandID, wasLast: Bool, at now: Instant) {
    shares.forget(command)
    if wasLast { idleSince = now }
  }

  /// Notes a waiting command's deadline, and returns false if a `Retry-After` outlasts it.
  mutating func canMeet(deadline: WorldInstant, at time: Moment) -> Bool {
    if let retryAfter, deadline < time.worldTime(of: retryAfter.until) { return false }
    earliestDeadline = min(earliestDeadline, deadline)
    return true
  }

  mutating func admit(
    _ key: WaitGroup.Key, isRetry: Bool, load: () -> OriginLoad, at now: Instant
  ) -> FairShares.Admittance {
    shares.admit(key, isRetry: isRetry, load: load, at: now)
  }

  // MARK: Attempts

  mutating func attemptStarted(_ command: CommandID, _ key: WaitGroup.Key, isProbe: Bool, at now: Instant) -> Attempt {
    if isProbe {
      probes.probeStarted()
      probes.tried(key.endpoint, at: now)
    }
    return Attempt(
      command: command, endpoint: key.endpoint, risk: key.risk, role: key.role, isProbe: isProbe, startedAt: now,
      number: shares.attemptStarted(), epoch: epoch)
  }

  /// Whether this attempt is a probe of the present outage.
  func isProbing(_ attempt: Attempt) -> Bool { attempt.isProbe && attempt.epoch == epoch }

  /// It is called for every attempt, before what its result shows, if it shows anything.
  mutating func attemptEnded(_ attempt: Attempt) { if isProbing(attempt) { probes.probeEnded() } }

  mutating func attemptSucceeded(_ attempt: Attempt, usingShareOfTimeout share: Double, at now: Instant) -> [Action] {
    if !attempt.role.isProbe { shares.succeeded(attempt, usingShareOfTimeout: share, at: now) }
    return answered(attempt, at: now)
  }

  /// `wasMoving` says whether bytes were still crossing, and `inFlight` how many attempts its queue had here with it.
  mutating func attemptFailed(
    _ attempt: Attempt, _ diagnosis: Diagnosis, wasMoving: Bool, inFlight: Int, network: DeviceNetwork,
    backoff: inout Backoff, at time: Moment
  ) -> (blame: Blame, actions: [Action]) {
    let now = time.running
    let wasCrowded =
      !attempt.role.isProbe && shares.failed(attempt, diagnosis, wasMoving: wasMoving, inFlight: inFlight, at: now)
    var blame: Blame = wasCrowded ? .crowding : .command
    var actions: [Action] = []
    if wasCrowded || !diagnosis.cause.pointsAtOrigin {
      if diagnosis.wasAnswered {
        actions = answered(attempt, at: now)
      } else if isProbing(attempt) {
        backOffProbes(&backoff, at: now)
      }
    } else if attempt.epoch != epoch {
      blame = .origin(isDown: outage != nil)
    } else if !isOwnTrouble(attempt, diagnosis, at: now) {
      actions = countAgainstOrigin(attempt, diagnosis, network: network, backoff: &backoff, at: now)
      blame = .origin(isDown: outage != nil)
    }
    if let wait = diagnosis.retryAfter, wait > 0 { actions += hold(for: wait, diagnosis.failure, at: time) }
    return (blame, actions)
  }

  /// The origin has replied to this attempt with something other than "I am down".
  mutating func answered(_ attempt: Attempt, at now: Instant) -> [Action] {
    // A gateway may answer OPTIONS itself, so that earns one write a try, and proves nothing more.
    guard attempt.role != .optionsProbe else {
      if isProbing(attempt) { probes.optionsAnswered(by: attempt.endpoint) }
      return []
    }
    // A slow reply from before the outage is a hint, and no proof.
    if outage?.isConfirmed == true, attempt.startedAt < breaker.troubleSince {
      probes.demand(after: policy.maxProbeInterval.seconds)
      return []
    }
    shares.originAnswered(attempt: attempt.number)
    if breaker.failuresInARow > 0 { probes = ProbeSchedule() }
    let ended = outage
    breaker.answered(at: now)
    guard let ended else { return [] }
    epoch += 1
    if ended.isConfirmed { shares.forgiveOutage() }
    return [.updateHolds, .outageEnded(kind: ended.kind, wasConfirmed: ended.isConfirmed)]
  }

  private mutating func isOwnTrouble(_ attempt: Attempt, _ diagnosis: Diagnosis, at now: Instant) -> Bool {
    let othersGotThrough = shares.isOwnTrouble(attempt, at: now)
    // A sign-in that failed alone would fail everything that waits for it, with no prompt.
    return othersGotThrough && outage == nil && diagnosis.cause == .origin && !attempt.role.isSignIn
  }

  private mutating func countAgainstOrigin(
    _ attempt: Attempt, _ diagnosis: Diagnosis, network: DeviceNetwork, backoff: inout Backoff, at now: Instant
  ) -> [Action] {
    let wasUp = outage == nil
    lastFailure = diagnosis.failure
    probes.tried(attempt.endpoint, at: now)
    breaker.failed(diagnosis, startedAt: attempt.startedAt, network: origin.isLoopback ? nil : network, at: now)
    guard let outage else { return [] }
    if outage.kind == .offline, network.isConfirmedOffline { breaker.confirm() }
    if attempt.isProbe, attempt.risk == .unrepeatableWrite, diagnosis.failure.delivery == .unknown {
      probes.burnedWrite(policy: policy, at: now)
    }
    if attempt.role == .optionsProbe { probes.optionsFailed(hadReply: diagnosis.wasAnswered, policy: policy, at: now) }
    if wasUp || attempt.isProbe { backOffProbes(&backoff, at: now) }
    return [.updateHolds, .stillDown(since: attempt.startedAt)]
  }

  /// A listener is told only of trouble that a probe has found to outlast the grace period, so one goes at its end.
  private mutating func backOffProbes(_ backoff: inout Backoff, at now: Instant) {
    probes.backOff(&backoff, notBeyond: outage?.isConfirmed == true ? nil : breaker.graceEnd, at: now)
  }

  private mutating func hold(for seconds: Double, _ failure: CommandFailure, at time: Moment) -> [Action] {
    let now = time.running
    let until = max(now + min(seconds, Self.maxRetryAfter), retryAfter?.until ?? now)
    retryAfter = (retryAfter?.since ?? now, until)
    if outage == nil { lastFailure = failure }
    guard earliestDeadline < time.worldTime(of: until) else { return [.updateHolds] }
    // The check finds it afresh.
    earliestDeadline = .infinity
    return [.updateHolds, .checkDeadlines]
  }

  // MARK: News from outside

  /// Makes the next probe due now, unless it would risk a write.
  mutating func probeSoon(at now: Instant) { if outage != nil { probes.bringForward(to: now) } }

  /// The network has changed, or has worked for another origin.
  mutating func networkMayBeBack() {
    guard let outage, !origin.isLoopback || outage.kind == .offline else { return }
    probes.resetBackoff()
    probes.demand(after: Self.probeGapAfterNews)
  }

  /// Returns false if the Retry can have no effect for a while, since not even that overrides `Retry-After`.
  mutating func listenerRetried(at now: Instant) -> Bool {
    breaker.setCancelled(false)
    if outage != nil { probes.demand(after: policy.maxProbeInterval.seconds) }
    return retryAfter.map { $0.until <= now + policy.maxProbeInterval.seconds } ?? true
  }

  mutating func listenerCancelled() -> [Action] {
    breaker.setCancelled(true)
    return [.updateHolds]
  }

  /// The process runs again after `gap` seconds. `Retry-After` is in the server's time, which has gone on.
  mutating func resumed(after gap: Double, at now: Instant) {
    retryAfter?.until -= gap
    expireRetryAfter(at: now)
    probes.resetBackoff()
    probeSoon(at: now)
  }

  mutating func restartGracePeriod(at now: Instant) {
    breaker.restartGracePeriod(at: now)
    retryAfter?.since = now
  }

  mutating func expireRetryAfter(at now: Instant) {
    if let until = retryAfter?.until, until <= now { retryAfter = nil }
  }

  // MARK: Probing

  /// What is due now, and when to look again.
  struct Review {
    var probe: Probe?
    var actions: [Action] = []
    var nextReview: Instant
  }

  mutating func review(_ candidates: [Probe.Candidate], at now: Instant) -> Review {
    var review = Review(nextReview: min(retryAfter?.until ?? .infinity, forgetTime))
    if retryAfterNoticeTime > now { review.nextReview = min(review.nextReview, retryAfterNoticeTime) }
    guard let outage, retryAfter == nil else { return review }
    guard let probe = probes.choose(from: candidates, lastDelivery: lastFailure?.delivery, at: now) else {
      return review
    }
    guard probe.dueAt > now else {
      review.probe = probe
      return review
    }
    review.nextReview = min(review.nextReview, probe.dueAt)

    // After burned writes no probe may come to confirm the outage, and the user's Retry is the way out.
    let isUnconfirmed = !outage.isConfirmed && !outage.wasCancelled && probes.probesInFlight == 0
    guard isUnconfirmed, probe.dueAt > breaker.graceEnd + Self.maxWaitForConfirmation else { return review }
    if breaker.graceEnd > now {
      review.nextReview = min(review.nextReview, breaker.graceEnd)
    } else {
      breaker.confirm()
      review.actions = [.updateHolds, .stillDown(since: breaker.troubleSince)]
    }
    return review
  }

  mutating func launched(_ probe: Probe, at now: Instant) { probes.launched(probe, at: now) }

  /// `running` holds this origin's attempts in flight.
  func checkInvariants(running: [Attempt]) throws {
    try invariant(
      probes.probesInFlight == running.count(where: isProbing),
      "Each probe in flight is counted once, or probing would stop for ever or run wild")
    try invariant(outage != nil || probes.probesInFlight == 0, "Only an outage has probes")
    try invariant(holdingSince == nil || lastFailure != nil, "Trouble has a failure to report to those who wait")
    try invariant(
      outage.map { !$0.isConfirmed || !$0.wasCancelled } ?? true, "A cancelled outage raises no incident again")
    try invariant(shares.concurrency.current ?? 1 >= 1, "The concurrency limit leaves room for one attempt")
  }
}
