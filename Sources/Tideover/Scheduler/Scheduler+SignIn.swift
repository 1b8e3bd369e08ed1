/// Holding commands for credentials, and telling expired credentials from an endpoint that refuses everyone.
extension Scheduler {
  private static let maxRejections: Int = 10
  /// How long other commands get to show that credentials work after all.
  private static let appealTime: Double = 0.5

  mutating func touch(_ account: AccountRecord) {
    guard !account.needsReview else { return }
    account.needsReview = true
    accountsToReview.append(account)
  }

  mutating func review(_ account: AccountRecord) {
    account.needsReview = false
    let snapshot = account.snapshot
    guard account.reportedVersion != snapshot.version else { return }
    if snapshot.phase == .idle, account.hasWaitingJobs {
      actions.append(.report(account, .needed))
    } else if snapshot.phase == .needsLogin, !account.hasWaitingJobs, account.hadWaitingJobs {
      actions.append(.report(account, .loginAbandoned))
    } else {
      account.hadWaitingJobs = snapshot.phase == .needsLogin && account.hasWaitingJobs
      return
    }
    account.hadWaitingJobs = false
    account.reportedVersion = snapshot.version
  }

  mutating func signInChanged(_ account: AccountRecord, _ snapshot: SignInSnapshot) {
    let old = account.snapshot
    guard snapshot.version > old.version else { return }
    account.snapshot = snapshot
    if snapshot.boundary != old.boundary {
      for job in account.jobs.elements.sorted(by: { $0.id < $1.id }) {
        stop(job, .failure(CommandFailure(.accountChanged)))
      }
    } else if let failure = snapshot.failure, failure.number != old.failure?.number {
      for job in account.tracks.flatMap(\.waiting.elements) { stop(job, .failure(failure.cause.shared)) }
    }
    regate(account.tracks)
    touch(account)
  }

  mutating func credentialsAccepted(_ job: Job) {
    guard let account = job.account, job.generation == account.snapshot.generation else { return }
    let wasOnTrial = account.isOnTrial
    if !account.isProved { actions.append(.report(account, .accepted(generation: job.generation))) }
    account.proof = (job.generation, max(job.serial, account.proof.serial))
    if wasOnTrial { regate(account.tracks) }
  }

  mutating func credentialsRejected(_ job: Job) {
    let past = job.past
    guard let account = job.account else { return fail(job) }
    // Wrong passwords are the user's to get right, however many it takes.
    if account.snapshot.credentials?.isPassword != true {
      past.rejections += 1
      let othersGotThrough = past.fruitless.proofSerial != account.proof.serial
      past.fruitless = (othersGotThrough ? 1 : past.fruitless.rejections + 1, account.proof.serial)
    }
    guard past.fruitless.rejections <= Self.maxRejections else { return fail(job) }
    let isCurrent = job.generation == account.snapshot.generation && account.isUsable
    let isFresh = account.snapshot.unprovedRefreshes > 0 && !account.isProved
    if isCurrent, past.rejections > 1 || isFresh {
      past.appeal = (job.generation, nextSerial())
      return enqueue(job, as: .resting, until: now + Self.appealTime)
    }
    if isCurrent { renew(account, for: job) }
    enqueue(job, as: .ready)
  }

  /// Decides a 401 that was held back. Returns false if the job was resting for another reason.
  mutating func appealEnded(_ job: Job) -> Bool {
    guard let appeal = job.history?.appeal, let account = job.account else { return false }
    job.past.appeal = nil
    if appeal.generation == account.snapshot.generation, account.isUsable {
      if !account.isProved || account.proof.serial < appeal.serial {
        renew(account, for: job)
      } else if job.past.rejections > 1 {
        // The same credentials have worked since, so it is this endpoint that refuses them.
        fail(job)
        return true
      }
    }
    enqueue(job, as: .ready)
    return true
  }

  private mutating func renew(_ account: AccountRecord, for job: Job) {
    account.rejectedGeneration = job.generation
    emit(.renew(generation: job.generation, job.past.lastFailure?.shared ?? CommandFailure(.signInRequired)), for: job)
    regate(account.tracks)
  }
}
