import TideoverSupport

/// Deciding from real results whether an origin is up, down, or out of reach because the device is offline.
extension Scheduler {
  /// How long an origin's troubles are remembered once nothing is waiting for it.
  private static let memory: Double = 30

  /// The longest that `Retry-After` holds an origin. Some servers put a Unix time or milliseconds there.
  private static let maxHold: Double = 3600

  /// Takes in what a failed attempt shows about its origin, and returns whether the origin is to blame.
  mutating func learn(from diagnosis: Diagnosis, _ job: Job, _ origin: OriginRecord) -> Bool {
    defer { if let wait = diagnosis.retryAfter, wait > 0 { hold(origin, for: wait, diagnosis.failure) } }
    guard [.unreachable, .origin, .offline].contains(diagnosis.cause) else {
      if diagnosis.wasAnswered { originAnswered(job, origin) } else if job.isProbe { scheduleProbe(origin) }
      return false
    }
    guard job.originEpoch == origin.epoch else { return true }
    // It failed, the origin then served others, and it has failed again: that is its own trouble. A sign-in holds the
    // others back, so their late replies say nothing about the present.
    let earlier = job.past.answersAtFailure ?? origin.answers
    job.past.answersAtFailure = earlier
    let othersGotThrough = earlier < origin.answers && !job.spec.role.isSignIn
    if origin.outage == nil, diagnosis.cause == .origin, othersGotThrough { return false }
    strike(origin, job, diagnosis)
    return true
  }

  private mutating func strike(_ origin: OriginRecord, _ job: Job, _ diagnosis: Diagnosis) {
    let grace = policy.gracePeriod.seconds
    let failure = diagnosis.failure
    let isAfterLull = origin.outage == nil && job.startedAt - origin.lastFailureAt > policy.maxProbeInterval.seconds + 1
    if origin.strikes == 0 || isAfterLull {
      origin.troubleSince = failure.kind == .timeout ? max(job.startedAt, origin.lastAnswerAt) : now
    }
    origin.strikes += 1
    (origin.lastFailure, origin.lastFailureAt) = (failure, now)
    if let endpoint = job.track?.key.endpoint { origin.triedEndpoints[endpoint] = now }

    let kind = kind(of: diagnosis, at: origin)
    let isNew = origin.outage == nil
    if isNew {
      let hasLasted = origin.strikes >= 2 && now - origin.troubleSince >= grace
      guard origin.strikes >= origin.tolerance || hasLasted || kind == .offline else { return }
      origin.outage = .init(kind: kind)
    } else if origin.outage?.kind != kind {
      // The network is back and the server is not, or the reverse. That deserves its own grace.
      origin.outage?.kind = kind
      origin.outage?.isConfirmed = false
      origin.troubleSince = now
    }
    if now - origin.troubleSince >= grace || (kind == .offline && isOffline) { confirm(origin) }
    if isNew || job.isProbe {
      if job.isProbe, job.track?.key.risk == .unrepeatableWrite, failure.delivery == .unknown {
        origin.outage?.burnedWrites += 1
      }
      scheduleProbe(origin)
    }
    regate(origin.tracks)
    retryDidNotHelp(origin, attemptStartedAt: job.startedAt)
    touch(origin)
  }

  private func kind(of diagnosis: Diagnosis, at origin: OriginRecord) -> IncidentKind {
    guard diagnosis.cause != .offline else { return .offline }
    guard diagnosis.cause == .unreachable, !origin.origin.isLoopback else { return .server }
    let kind = diagnosis.failure.kind
    // A refusal is an answer from somewhere, whatever the monitor says.
    guard network.isOnline else { return kind == .refused ? .server : .offline }
    return kind == .noNetwork && lastRemoteAnswerAt <= origin.troubleSince ? .offline : .server
  }

  mutating func confirm(_ origin: OriginRecord) {
    guard origin.outage?.wasCancelled == false else { return }
    origin.outage?.isConfirmed = true
    if origin.outage?.kind == .offline { isOffline = true }
  }

  mutating func originAnswered(_ job: Job, _ origin: OriginRecord) {
    if let outage = origin.outage, outage.isConfirmed, job.startedAt < origin.troubleSince {
      // A slow reply from before the outage is a hint, and no proof.
      return urgeProbe(origin, after: policy.maxProbeInterval.seconds)
    }
    origin.answers += 1
    origin.lastAnswerAt = now
    let wasOffline = origin.outage?.kind == .offline
    if !origin.origin.isLoopback { lastRemoteAnswerAt = now }
    origin.failureRate -= origin.failureRate / 32
    guard origin.strikes > 0 || origin.outage != nil else { return }

    if origin.outage?.isConfirmed == true {
      for track in origin.tracks { forgive(track) }
    } else {
      for _ in 0..<min(origin.strikes, 8) { origin.failureRate += (1 - origin.failureRate) / 32 }
    }
    origin.strikes = 0
    origin.triedEndpoints = [:]
    guard origin.outage != nil else { return }
    origin.outage = nil
    origin.epoch += 1
    regate(origin.tracks)
    touch(origin)
    forgetDismissals(of: .origin(origin))
    guard wasOffline else { return }
    networkReturned()
    for other in originsInOrder where other.outage?.kind == .offline { urgeProbe(other, after: 0.1) }
  }

  /// What failed during a real outage was not the commands' fault, so they drain in order with a clean slate.
  private mutating func forgive(_ track: Track) {
    for job in track.resting.elements + track.retrying.elements { enqueue(job, as: .ready) }
    for job in track.waiting.elements {
      guard let past = job.history else { continue }
      (past.failingSince, past.failures, past.answersAtFailure) = (nil, 0, nil)
      past.suspectConnections = 0
    }
  }

  private mutating func networkReturned() {
    isOffline = false
    forgetDismissals(of: .device)
  }

  mutating func networkChanged(_ status: NetworkStatus) {
    if status.isOnline, !network.isOnline { networkReturned() }
    network = status
    for job in running.elements where !job.spec.origin.isLoopback { job.sawNetworkChange = true }
    for origin in originsInOrder {
      regate(origin.tracks)
      guard origin.outage != nil, !origin.origin.isLoopback || origin.outage?.kind == .offline else { continue }
      origin.outage?.failedProbes = 0
      urgeProbe(origin, after: 0.1)
    }
  }

  private mutating func hold(_ origin: OriginRecord, for seconds: Double, _ failure: CommandFailure) {
    let until = max(now + min(seconds, Self.maxHold), origin.hold?.until ?? now)
    origin.hold = (origin.hold?.since ?? now, until)
    if origin.outage == nil { origin.lastFailure = failure }
    regate(origin.tracks)
    touch(origin)
    let release = moment.worldTime(of: until)
    guard origin.earliestDeadline < release else { return }
    origin.earliestDeadline = .infinity
    for job in origin.tracks.flatMap(\.waiting.elements) where job.phase != .running {
      if job.deadline < release {
        stop(job, .deadline)
      } else {
        origin.earliestDeadline = min(origin.earliestDeadline, job.deadline)
      }
    }
  }

  mutating func endHold(_ origin: OriginRecord) {
    origin.hold = nil
    if origin.outage == nil { forgetDismissals(of: .origin(origin)) }
  }

  /// The incident that an origin's trouble amounts to, once it has lasted.
  func incidentScope(of origin: OriginRecord) -> IncidentRecord.Scope? {
    if let outage = origin.outage, outage.isConfirmed { return outage.kind == .offline ? .device : .origin(origin) }
    return holdNoticeTime(origin) <= now ? .origin(origin) : nil
  }

  /// When a hold becomes an incident. One that ends about as soon as a probe would have never does.
  func holdNoticeTime(_ origin: OriginRecord) -> Instant {
    guard let hold = origin.hold else { return .infinity }
    let time = hold.since + policy.gracePeriod.seconds
    return hold.until > time + policy.maxProbeInterval.seconds ? time : .infinity
  }

  mutating func timerFired(_ origin: OriginRecord) {
    if let hold = origin.hold, hold.until <= now { endHold(origin) }
    if origin.tracks.isEmpty, forgetTime(origin) <= now { return forget(origin) }
    regate(origin.tracks)
    touch(origin)
  }

  func forgetTime(_ origin: OriginRecord) -> Instant {
    max((origin.idleSince ?? .infinity) + Self.memory, origin.hold?.until ?? now)
  }

  mutating func becameBusy(_ origin: OriginRecord) {
    origins[origin.origin] = origin
    if let since = origin.idleSince, now - since > policy.gracePeriod.seconds { restartGrace(origin) }
    origin.idleSince = nil
    if origin.isWorthRemembering { touch(origin) }
  }

  /// Old news is no reason to prompt, so a new command gets its own quiet retries first.
  mutating func restartGrace(_ origin: OriginRecord) {
    guard var outage = origin.outage else { return }
    (outage.isConfirmed, outage.wasCancelled, outage.failedProbes, outage.nextProbeAt) = (false, false, 0, now)
    origin.outage = outage
    origin.troubleSince = now
  }

  mutating func becameIdle(_ origin: OriginRecord) {
    origin.idleSince = now
    if origin.isWorthRemembering { touch(origin) } else { forget(origin) }
  }

  private mutating func forget(_ origin: OriginRecord) {
    origins[origin.origin] = nil
    (origin.outage, origin.hold, origin.idleSince) = (nil, nil, nil)
    wake(origin, at: .infinity)
    forgetDismissals(of: .origin(origin))
    // With the monitor saying "up", nothing else would ever end an outage that only attempts had found.
    if isOffline, network.isOnline, !origins.values.contains(where: { $0.outage?.kind == .offline }) {
      networkReturned()
    }
  }
}
