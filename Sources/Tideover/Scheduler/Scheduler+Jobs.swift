/// What an earlier run left behind of a write.
package struct EarlierDoubt: Sendable {
  /// Seconds since the first attempt that may have been applied.
  package var age: Double
  /// Whether that run found that it must not be sent again.
  package var isConclusive: Bool

  package init(age: Double, isConclusive: Bool) {
    self.age = age
    self.isConclusive = isConclusive
  }
}

/// A command's way in, and its way out.
extension Scheduler {
  mutating func submit(_ job: Job, _ prerequisites: Int, doubt: EarlierDoubt?, parent: Job?) {
    job.line.jobs.insert(job)
    job.account?.jobs.insert(job)
    if job.spec.isExplicit { job.line.activity += 1 }
    unfinishedJobs += 1
    job.deadline = moment.world + job.spec.deadline
    if job.deadline.isFinite { deadlines.set(job, Rank(value: job.deadline, serial: job.id)) }
    job.unmetPrerequisites = prerequisites
    if let doubt { job.past.doubtSince = moment.world - doubt.age }
    emit(.submitted(activity: job.line.activity), for: job)
    // Its write has ended, perhaps at an account boundary, so the question must not go out as someone else.
    guard parent == nil || parent?.phase == .uncertain else { return stop(job, .cancelled) }
    if let doubt, doubt.isConclusive || !job.spec.isRepeatable { return becomeUncertain(job) }
    if prerequisites == 0 { enqueue(job, as: .ready) }
  }

  mutating func prerequisiteEnded(_ job: Job, _ failure: CommandFailure?) {
    guard job.phase == .blocked else { return }
    if let failure { return stop(job, .failure(failure)) }
    job.unmetPrerequisites -= 1
    if job.unmetPrerequisites == 0 { enqueue(job, as: .ready) }
  }

  mutating func lookedUp(_ job: Job, hasFallback: Bool) {
    job.spec.hasFallback = hasFallback
    prerequisiteEnded(job, nil)
  }

  mutating func setPriority(_ job: Job, _ priority: Priority) {
    job.spec.priority = priority
    guard let track = job.track else { return }
    track.file(job, job.rank)
    changed(track)
  }

  mutating func reconfigure(_ line: Line, _ change: (Line) -> Void) {
    change(line)
    touch(line)
    for origin in originsInOrder where origin.outage != nil { touch(origin) }
  }

  mutating func rearm(_ job: Job) { wake(job, at: job.phaseEnd) }

  mutating func timerFired(_ job: Job) {
    switch job.phase {
    case .resting: if !appealEnded(job) { enqueue(job, as: .retrying) }
    case .running: if job.isInterrupted { abandonAttempt(job) } else { interrupt(job) }
    case .uncertain: reconcile(job)
    default: break
    }
  }

  /// Ends a command from outside. A write on the wire first has to say what became of it.
  mutating func stop(_ job: Job, _ ending: Job.Ending) {
    guard job.phase != .finished else { return }
    if job.phase == .running, job.spec.isWrite, job.isOnWire {
      job.ending = job.ending ?? ending
      if let track = job.track {
        track.waiting.set(job, nil)
        changed(track)
      }
      // Only the caller's own haste is worth turning a write that may yet succeed into an unknown one.
      if case .failure = ending { return }
      if !job.isInterrupted { interrupt(job) }
      return
    }
    let wasSent = job.phase == .running && job.isOnWire
    if job.phase == .running || job.phase == .uncertain { emit(.interrupt, for: job) }
    if job.phase == .running { release(job) }
    finish(job, outcome(of: job, ending, delivery: wasSent ? .unknown : nil))
  }

  func outcome(of job: Job, _ ending: Job.Ending, delivery: Delivery? = nil) -> Outcome {
    var failure: CommandFailure
    switch ending {
    case .cancelled:
      guard job.isInDoubt else { return .cancelled }
      failure = CommandFailure(.cancelled, underlying: job.history?.lastFailure?.underlying)
    case .deadline:
      failure = waitingFailure(of: job) ?? CommandFailure(.deadline)
      failure.isPastDeadline = true
    case .failure(let cause):
      failure = cause
    }
    if job.phase == .uncertain { failure.isConclusive = true }
    failure.delivery = delivery ?? job.history?.lastFailure?.delivery ?? .notSent
    return .failure(failure)
  }

  /// The last real failure: the command's own, or else that of the trouble which holds it.
  func waitingFailure(of job: Job) -> CommandFailure? {
    let track = job.track
    var failure = job.history?.lastFailure
    if track?.blocker == .signIn, let origin = track?.heldBy {
      failure = origin.lastFailure?.shared ?? failure
    } else if failure == nil, let track, let blocker = track.blocker {
      failure =
        switch blocker {
        case .origin: track.origin.lastFailure?.shared
        case .declinedNetwork: CommandFailure(.networkDeclined)
        case .signIn, .passwordTrial: CommandFailure(.signInRequired)
        }
    }
    failure?.wasShown = job.spec.isExplicit && track?.incident?.wasShown == true
    return failure
  }

  mutating func finish(_ job: Job, _ outcome: Outcome) {
    var outcome = outcome
    if case .failure(var failure) = outcome {
      failure.attempts = job.attempts
      failure.isWrite = job.spec.isWrite
      if job.isInDoubt { failure.delivery = .unknown }
      outcome = .failure(failure)
    }
    if job.phase == .uncertain { touchIncident(about: job) }
    detach(job)
    job.phase = .finished
    wake(job, at: .infinity)
    if job.deadline.isFinite { deadlines.set(job, nil) }
    unfinishedJobs -= 1
    job.line.jobs.remove(job)
    job.account?.jobs.remove(job)
    if job.spec.isExplicit { job.line.activity -= 1 }
    emit(.finish(outcome, activity: job.line.activity), for: job)
    job.work = nil
  }
}
