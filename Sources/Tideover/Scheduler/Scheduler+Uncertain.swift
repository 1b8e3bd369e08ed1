import TideoverSupport

/// A write in doubt that cannot be sent again: reconcile, else ask, else fail as unknown.
extension Scheduler {
  mutating func becomeUncertain(_ job: Job) {
    detach(job)
    job.phase = .uncertain
    job.past.uncertainSince = now
    job.past.reconciliations = 0
    reconcile(job)
  }

  mutating func reconcile(_ job: Job) {
    job.serial = nextSerial()
    job.phaseEnd = .infinity
    job.past.reconciliations += 1
    rearm(job)
    emit(.reconcile(serial: job.serial, uncertainFailure(of: job)), for: job)
  }

  func uncertainFailure(of job: Job) -> CommandFailure {
    var failure =
      job.history?.lastFailure ?? .interruptedLaunch
    (failure.delivery, failure.isWrite, failure.attempts, failure.isConclusive) = (.unknown, true, job.attempts, true)
    return failure
  }

  mutating func reconciled(_ job: Job, serial: Int, _ finding: Finding) {
    guard job.phase == .uncertain, job.serial == serial else { return }
    switch finding {
    case .applied(let output):
      finish(job, .success(output))
    case .notApplied:
      sendAgain(job)
    case .cannotTellYet where now - (job.past.uncertainSince ?? now) < policy.commandRetryTime.seconds:
      job.phaseEnd = now + backoff(after: job.past.reconciliations + 1)
      rearm(job)
    case .cannotTellYet, .unavailable:
      let hasListener = job.spec.listener?.kinds.contains(.uncertain) == true || listeners[.uncertain] != nil
      guard job.spec.isExplicit, hasListener else { return finish(job, .failure(uncertainFailure(of: job))) }
      _ = incident(for: .write(job), listener: job.spec.listener)
    }
  }

  mutating func uncertaintyAnswered(_ job: Job, _ incident: IncidentRecord, _ answer: Incident.Answer) {
    incident.state = .dismissed
    switch answer {
    case .applied:
      finish(job, .applied(attempts: job.attempts))
    case .notApplied:
      (job.past.failingSince, job.past.failures, job.past.damagedReplies) = (nil, 0, 0)
      sendAgain(job)
    default:
      var failure = uncertainFailure(of: job)
      failure.wasShown = true
      finish(job, .failure(failure))
    }
  }

  mutating func touchIncident(about job: Job) { forgetDismissals(of: .write(job)) }

  /// The doubt is settled in the negative. The bound on the command's own retries keeps this from looping.
  private mutating func sendAgain(_ job: Job) {
    var failure = uncertainFailure(of: job)
    (failure.delivery, failure.isConclusive) = (.refused, false)
    (job.past.doubtSince, job.past.fetchesResult, job.past.lastFailure) = (nil, false, failure)
    retryAlone(job, Diagnosis(failure: failure, cause: .command))
  }
}
