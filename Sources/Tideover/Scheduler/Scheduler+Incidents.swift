import TideoverSupport

/// Grouping held commands into incidents, and acting on listeners' answers.
extension Scheduler {
  /// A listener that answers Retry without asking anyone is not called again sooner than this.
  private static let minAskInterval: Double = 0.5

  mutating func touch(_ incident: IncidentRecord) {
    guard !incident.needsReview else { return }
    incident.needsReview = true
    incidentsToReview.append(incident)
  }

  mutating func incident(for scope: IncidentRecord.Scope, listener: RecoveryListener?) -> IncidentRecord {
    let own = listener?.kinds.contains(scope.kind) == true ? listener : nil
    let key = IncidentRecord.Key(scope: scope.identity, listener: own.map(ObjectIdentifier.init))
    let incident = incidents[key] ?? IncidentRecord(scope, serial: nextSerial(), ownListener: own)
    incidents[key] = incident
    touch(incident)
    return incident
  }

  mutating func join(_ track: Track, to scope: IncidentRecord.Scope?) {
    let incident = scope.map { self.incident(for: $0, listener: track.listener) }
    guard incident !== track.incident else { return }
    if let old = track.incident {
      old.tracks.removeAll { $0 === track }
      touch(old)
    }
    incident?.tracks.append(track)
    track.incident = incident
  }

  mutating func setListener(_ listener: RecoveryListener?, for kind: IncidentKind) {
    listeners[kind] = listener
    for origin in originsInOrder { regate(origin.tracks) }
  }

  /// Opens, updates or closes an incident, to match the commands that now wait on it.
  mutating func review(_ incident: IncidentRecord) {
    incident.needsReview = false
    let waitingCount = incident.waitingCount
    guard waitingCount > 0 else { return close(incident) }
    if let count = incident.count, incident.publishedCount != waitingCount {
      actions.append(.count(count, waitingCount))
    }
    incident.publishedCount = waitingCount
    let kind = incident.scope.kind
    guard incident.state == .due, let listener = incident.ownListener ?? listeners[kind] else { return }
    if case .account(let account) = incident.scope, account.snapshot.loginsInFlight > 0 { return }
    guard incident.earliestAsk <= now else { return wake(incident, at: incident.earliestAsk) }

    let count = incident.count ?? LiveCount(waitingCount)
    incident.count = count
    incident.state = .asking
    incident.round += 1
    incident.question = nextSerial()
    incident.earliestAsk = now + Self.minAskInterval
    var value = Incident(
      kind: kind, origin: incident.origin, failure: failure(of: incident), round: incident.round, count: count)
    if case .account(let account) = incident.scope { value.isPasswordRejected = account.snapshot.isPasswordRejected }
    let subject: (any Work)? = if case .write(let job) = incident.scope { job.work } else { nil }
    actions.append(.ask(incident, question: incident.question, listener, value, subject: subject))
  }

  private func failure(of incident: IncidentRecord) -> CommandFailure {
    switch incident.scope {
    case .account(let account): account.snapshot.rejection ?? CommandFailure(.signInRequired)
    case .write(let job): uncertainFailure(of: job)
    case .origin(let origin): origin.lastFailure ?? CommandFailure(.refused)
    case .device: incident.tracks.lazy.compactMap { $0.heldBy?.lastFailure }.first ?? CommandFailure(.noNetwork)
    }
  }

  private mutating func close(_ incident: IncidentRecord) {
    if let count = incident.count {
      actions.append(
        .close(incident, count, IncidentEvent(kind: incident.scope.kind, origin: incident.origin, isOpen: false)))
    }
    (incident.count, incident.round) = (nil, 0)
    wake(incident, at: .infinity)
    // A dismissed notice stays dismissed for as long as its outage lasts.
    if incident.state == .dismissed || incident.state == .abandoned, isOngoing(incident.scope) { return }
    incident.state = .due
    if incident.tracks.isEmpty, incidents[incident.key] === incident { incidents[incident.key] = nil }
  }

  private func isOngoing(_ scope: IncidentRecord.Scope) -> Bool {
    switch scope {
    case .device: isOffline
    case .origin(let origin): origin.outage?.kind == .server || origin.hold != nil
    case .account, .write: false
    }
  }

  mutating func forgetDismissals(of scope: IncidentRecord.Scope) {
    guard !incidents.isEmpty else { return }
    let found = incidents.values.filter { $0.scope.identity == scope.identity }
    for incident in found.sorted(by: { $0.serial < $1.serial }) { touch(incident) }
  }

  mutating func answered(_ incident: IncidentRecord, question: Int, _ answer: Incident.Answer) {
    guard incident.state == .asking, incident.question == question else { return }
    touch(incident)
    if case .write(let job) = incident.scope { return uncertaintyAnswered(job, incident, answer) }
    switch answer {
    case .retry: retry(incident)
    case .cancel: cancel(incident)
    default: incident.state = .dismissed
    }
  }

  private mutating func retry(_ incident: IncidentRecord) {
    if case .account(let account) = incident.scope {
      // It is asked again unless a login is under way, or the store turns out to hold something new.
      (incident.state, incident.earliestAsk) = (.due, max(incident.earliestAsk, now + 0.05))
      return actions.append(.report(account, .userRetried))
    }
    incident.state = .retrying(since: now)
    for origin in incident.tracks.compactMap(\.heldBy) {
      origin.outage?.wasCancelled = false
      urgeProbe(origin, after: policy.maxProbeInterval.seconds)
      // Not even Retry overrides `Retry-After`.
      guard let hold = origin.hold, hold.until > now + policy.maxProbeInterval.seconds else { continue }
      (incident.state, incident.earliestAsk) = (.due, now + max(policy.gracePeriod.seconds, Self.minAskInterval))
    }
  }

  mutating func retryDidNotHelp(_ origin: OriginRecord, attemptStartedAt start: Instant) {
    let waitingOnRefresh = origin.tracks.filter { $0.key.role == .refresh }.flatMap { $0.line.account?.tracks ?? [] }
    for incident in (origin.tracks + waitingOnRefresh).compactMap(\.incident) {
      guard case .retrying(let since) = incident.state, since <= start else { continue }
      incident.state = .due
      touch(incident)
    }
  }

  private mutating func cancel(_ incident: IncidentRecord) {
    let tracks = incident.tracks.filter(\.prompts)
    let origins = tracks.compactMap(\.heldBy)
    let jobs = tracks.flatMap(\.waiting.elements).sorted { $0.id < $1.id }
    for job in running.elements where tracks.contains(where: { $0 === job.track }) { job.past.isLastAttempt = true }
    for job in jobs {
      var failure = waitingFailure(of: job) ?? failure(of: incident).shared
      failure.wasShown = true
      stop(job, .failure(failure))
    }
    incident.state = incident.scope.kind == .offline ? .abandoned : .due
    guard incident.scope.kind == .server else { return }
    // The next command gets its quiet retries, unless other listeners are still being asked about this outage.
    for origin in origins where !origin.tracks.contains(where: { $0.key.isExplicit && !$0.waiting.isEmpty }) {
      origin.outage?.isConfirmed = false
      origin.outage?.wasCancelled = true
      regate(origin.tracks)
    }
  }
}
