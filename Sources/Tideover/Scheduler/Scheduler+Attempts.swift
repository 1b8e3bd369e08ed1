import TideoverSupport

/// Starting attempts, and acting on their results.
extension Scheduler {
  /// However long the budget delays a command, it gets this many tries.
  private static let minFailures: Int = 5

  mutating func touch(_ line: Line) {
    guard !line.needsPump else { return }
    line.needsPump = true
    linesToPump.append(line)
  }

  /// Fills a queue's free slots.
  mutating func pump(_ line: Line) {
    while line.running < line.limit {
      if !line.probeWaiters.isEmpty, line.openTracks.first?.key.role.isSignIn != true {
        review(line.probeWaiters.removeFirst())
        continue
      }
      guard let track = line.openTracks.first, let job = track.head, !line.isPaused || job.spec.role.isSignIn else {
        break
      }
      if job.phase != .retrying || takeRetry(from: track) { start(job, isProbe: false) }
    }
    line.needsPump = false
  }

  mutating func start(_ job: Job, isProbe: Bool) {
    guard let track = job.track else { return }
    let credentials = job.account?.snapshot.credentials
    if let owner = job.spec.owner, owner != job.line.account?.snapshot.account {
      return stop(job, .failure(CommandFailure(.accountChanged)))
    }
    if let past = job.history, let since = past.doubtSince, !past.fetchesResult,
      moment.world - since >= job.spec.replayLifetime
    {
      return becomeUncertain(job)
    }
    track.file(job, nil)
    if !isProbe || job.spec.hasFallback { track.waiting.set(job, nil) }
    job.phase = .running
    job.phaseEnd = now + job.spec.timeout
    let isRestart = job.history?.isRestarting == true
    job.history?.isRestarting = false
    if isRestart { job.past.restarts += 1 } else { job.attempts += 1 }
    job.serial = nextSerial()
    job.startedAt = now
    job.startedAtInWorld = moment.world
    job.wasSuspended = false
    job.sawNetworkChange = false
    job.originEpoch = track.origin.epoch
    job.history?.appeal = nil
    (job.isProbe, job.isOnWire, job.isInterrupted) = (isProbe, false, false)
    if isProbe { track.origin.outage?.probesInFlight += 1 }
    job.line.running += 1
    running.insert(job)
    if job.spec.mustNotBeCut { runningWrites += 1 }
    rearm(job)
    changed(track)
    if let account = job.account {
      job.generation = account.snapshot.generation
      account.running += 1
      if account.isOnTrial { regate(account.tracks) }
    }
    let ticket = Ticket(
      serial: job.serial, number: job.attempts, startCount: job.attempts + (job.history?.restarts ?? 0),
      isRestart: isRestart, isInDoubt: job.isInDoubt, fetchesResult: job.history?.fetchesResult == true,
      startedAt: moment.world, restartRule: restartRule(for: job),
      isOffline: !network.isOnline && !job.spec.origin.isLoopback, hasFallback: job.spec.hasFallback,
      credentials: credentials)
    emit(.start(ticket), for: job)
  }

  mutating func progressed(_ job: Job, serial: Int, isPaused: Bool) {
    guard job.phase == .running, job.serial == serial, !job.isInterrupted, let track = job.track else { return }
    guard job.deadline > moment.world else { return }
    job.phaseEnd = isPaused ? .infinity : now + job.spec.timeout * (1 + 1 / TransferMonitor.signsPerTimeout)
    rearm(job)
    // A long transfer must not keep everything else waiting for the end of its probe.
    guard job.isProbe, job.originEpoch == track.origin.epoch, !job.spec.isWrite else { return }
    track.waiting.set(job, nil)
    originAnswered(job, track.origin)
  }

  mutating func interrupt(_ job: Job) {
    job.isInterrupted = true
    job.phaseEnd = now + Self.interruptGrace
    rearm(job)
    emit(.interrupt, for: job)
  }

  /// A middleware or transport has ignored its cancellation, so the worst is assumed.
  mutating func abandonAttempt(_ job: Job) {
    var diagnosis = Diagnosis(failure: CommandFailure(.timeout), cause: .command)
    diagnosis.failure.delivery = job.isOnWire ? .unknown : .notSent
    diagnosis.mayRepeat = !job.isOnWire || job.isRepeatable
    diagnosis.fetchesResult = job.history?.fetchesResult == true
    attemptEnded(job, serial: job.serial, .failure(diagnosis))
  }

  /// Gives back the slot of a running job.
  mutating func release(_ job: Job) {
    job.line.running -= 1
    running.remove(job)
    if job.spec.mustNotBeCut { runningWrites -= 1 }
    touch(job.line)
    if let origin = job.track?.origin, job.isProbe, job.originEpoch == origin.epoch {
      origin.outage?.probesInFlight -= 1
      touch(origin)
    }
    guard let account = job.account else { return }
    account.running -= 1
    if account.isOnTrial { regate(account.tracks) }
  }

  mutating func attemptEnded(_ job: Job, serial: Int, _ result: AttemptResult) {
    guard job.phase == .running, job.serial == serial, let track = job.track else { return }
    release(job)
    switch result {
    case .success(let output):
      originAnswered(job, track.origin)
      credentialsAccepted(job)
      refund(track)
      finish(job, .success(output))
    case .failure(let diagnosis):
      attemptFailed(job, track, diagnosis)
    }
  }

  private mutating func attemptFailed(_ job: Job, _ track: Track, _ diagnosis: Diagnosis) {
    let past = job.past
    let failure = diagnosis.reported
    if diagnosis.madeProgress { (past.failingSince, past.failures, past.damagedReplies) = (nil, 0, 0) }
    if job.spec.isWrite, failure.delivery == .unknown { past.doubtSince = past.doubtSince ?? job.startedAtInWorld }
    if diagnosis.settlesDoubt { past.doubtSince = nil }

    // A failure that the caller's own Cancel or deadline brought about says nothing about the origin.
    if job.deadline <= moment.world { job.ending = job.ending ?? .deadline }
    let wasStopped = (job.isInterrupted && failure.kind == .timeout) || diagnosis.transportKind == .cancelled
    if let ending = job.ending, wasStopped { return finish(job, outcome(of: job, ending, delivery: failure.delivery)) }
    past.lastFailure = failure
    let isExcused = excuse(diagnosis, of: job)
    let isOriginsFault = !isExcused && learn(from: diagnosis, job, track.origin)
    if diagnosis.cause != .signIn, (failure.response?.status ?? 500) < 500 { credentialsAccepted(job) }

    let isFinal = failure.isConclusive
    if let ending = job.ending { return finish(job, isFinal ? .failure(failure) : outcome(of: job, ending)) }
    if past.isLastAttempt, isOriginsFault || diagnosis.cause == .signIn {
      past.lastFailure?.wasShown = true
      return finish(job, .failure(past.lastFailure ?? failure))
    }
    guard !isFinal, job.spec.role != .healthCheck else { return fail(job) }
    if diagnosis.fetchesResult, !past.fetchesResult {
      past.fetchesResult = true
      detach(job)
    }
    if diagnosis.cause == .signIn { return credentialsRejected(job) }
    if job.spec.hasFallback, job.attempts > 1 || failure.kind == .timeout { return fail(job) }
    if isExcused { return restart(job, at: track.origin) }
    if isOriginsFault, failure.delivery == .notSent { return enqueue(job, as: .ready) }
    if isOriginsFault, track.origin.outage != nil { return enqueue(job, as: .retrying) }
    retryAlone(job, diagnosis)
  }

  /// Retries trouble that is the command's own, for a bounded time.
  mutating func retryAlone(_ job: Job, _ diagnosis: Diagnosis) {
    let past = job.past
    let since = past.failingSince ?? now
    past.failingSince = since
    past.failures += 1
    if diagnosis.cause == .damaged { past.damagedReplies += 1 }
    // A server that names a time to come back is pacing its clients, not failing.
    let usual = diagnosis.retryAfter == nil ? policy.commandRetryTime : policy.maxWaitWithoutListener
    let isSpent =
      now - since >= diagnosis.retryTime ?? usual.seconds
      && (past.failures >= Self.minFailures || diagnosis.failure.kind == .timeout)
    guard !isSpent, past.damagedReplies < policy.maxDamagedReplies else { return fail(job) }
    if let wait = diagnosis.retryAfter, wait > 0 { return enqueue(job, as: .ready) }
    enqueue(job, as: .resting, until: now + backoff(after: past.failures, cap: diagnosis.cause == .damaged ? 0.5 : nil))
  }

  /// Ends a command with its last failure, unless that leaves a write in doubt.
  mutating func fail(_ job: Job) {
    let failure = job.past.lastFailure ?? CommandFailure(.timeout)
    let awaitsReplay = job.spec.isDurable && job.spec.isRepeatable && !failure.isConclusive
    if job.isInDoubt, !awaitsReplay { becomeUncertain(job) } else { finish(job, .failure(failure)) }
  }

  /// Takes a retry from the endpoint's budget, or starves the track until there is one.
  private mutating func takeRetry(from track: Track) -> Bool {
    let rate = Double(max(policy.retriesPerSecond, 1))
    var budget = track.origin.budgets[track.key.endpoint] ?? .init(updatedAt: now)
    let refilled = min(budget.tokens + (now - budget.updatedAt) * rate, OriginRecord.RetryBudget.capacity)
    (budget.tokens, budget.updatedAt) = (max(budget.tokens, refilled), now)
    let isGranted = budget.tokens >= 1
    if isGranted { budget.tokens -= 1 }
    if track.origin.budgets.count > 256 { track.origin.budgets = [:] }
    track.origin.budgets[track.key.endpoint] = budget
    guard !isGranted else { return true }
    track.starvedUntil = now + (1.001 - budget.tokens) / rate
    changed(track)
    return false
  }

  private mutating func refund(_ track: Track) {
    guard !track.origin.budgets.isEmpty, let tokens = track.origin.budgets[track.key.endpoint]?.tokens else { return }
    track.origin.budgets[track.key.endpoint]?.tokens = min(tokens + 2, 5 * OriginRecord.RetryBudget.capacity)
    track.starvedUntil = nil
  }
}
