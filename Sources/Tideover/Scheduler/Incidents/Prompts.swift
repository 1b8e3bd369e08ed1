/// What to tell a listener about an incident, and what its answer does to the origins and accounts behind it.
enum Prompts {
  /// What the scheduler must do about an answer.
  enum Consequence {
    case none
    case report(any CredentialSource, AccountSignIn.Report)
    /// Fail the commands that wait in these groups. Those with no failure to report get this one.
    case cancel([GroupID], CommandFailure)
  }

  /// After a Retry of a login, how long the authenticator gets to find new credentials before the listener is asked again.
  private static let timeToFindCredentials: Double = 0.05

  /// Opens, updates or closes an incident, to match the commands that now wait on it.
  static func review(_ id: IncidentID, _ trouble: inout Trouble, _ commands: Commands, at now: Instant)
    -> [SchedulerAction]
  {
    let entry = trouble.incidents[id]
    let snapshot = snapshot(of: entry.scope, trouble)
    // A login that is under way may well end the incident.
    let mayAsk = snapshot?.loginsInFlight ?? 0 == 0
    let actions = trouble.incidents.review(
      id, mayAsk: mayAsk, isOngoing: trouble.origins.isOngoing(entry.scope), at: now)
    return actions.map { action in
      switch action {
      case .publishCount(let id, let count):
        return .publishCount(id, count)
      case .close(let id, let scope):
        return .close(id, IncidentEvent(kind: scope.kind, origin: scope.origin, isOpen: false))
      case .ask(let question, let listener, let round):
        let write = entry.write.map { commands[$0] }
        let call = ListenerCall(
          question: question, listener: listener, scope: entry.scope, round: round, waitingCount: entry.waitingCount,
          failure: write?.life.uncertainFailure ?? failure(of: entry, trouble),
          isPasswordRejected: snapshot?.isPasswordRejected == true)
        return .ask(call, subject: write?.worker)
      }
    }
  }

  /// Takes in the answer to an incident that is not about a write in doubt.
  static func answered(
    _ id: IncidentID, with answer: Incident.Answer, _ trouble: inout Trouble, _ admission: Admission,
    policy: RecoveryPolicy, at now: Instant
  ) -> Consequence {
    switch answer {
    case .retry:
      return retry(id, &trouble, policy: policy, at: now)
    case .cancel:
      return cancel(id, &trouble, admission)
    default:
      trouble.updateIncident(id) { $0.dismiss() }
      return .none
    }
  }

  private static func retry(_ id: IncidentID, _ trouble: inout Trouble, policy: RecoveryPolicy, at now: Instant)
    -> Consequence
  {
    if case .account(let account) = trouble.incidents[id].scope {
      trouble.updateIncident(id) { $0.askAgain(notBefore: now + timeToFindCredentials) }
      return .report(trouble.accounts[account].source, .userRetried)
    }
    trouble.updateIncident(id) { $0.awaitRetry(at: now) }
    for origin in origins(holding: trouble.incidents[id].groups, trouble) {
      guard !trouble.origins.with(origin, { $0.listenerRetried(at: now) }) else { continue }
      let pause = max(policy.gracePeriod.seconds, IncidentLife.minAskInterval)
      trouble.updateIncident(id) { $0.askAgain(notBefore: now + pause) }
    }
    return .none
  }

  private static func cancel(_ id: IncidentID, _ trouble: inout Trouble, _ admission: Admission) -> Consequence {
    let entry = trouble.incidents[id]
    let groups = entry.groups.filter { trouble.holds[$0]?.prompts(for: admission.groups[$0].key) == true }
    trouble.updateIncident(id) { if entry.scope == .device { $0.abandon() } else { $0.askAgain() } }
    for origin in origins(holding: groups, trouble) where entry.scope.kind == .server {
      // The next command gets its quiet retries, unless other listeners are still being asked about this outage.
      let others = admission.groups(at: origin).filter { !groups.contains($0) }.map { admission.groups[$0] }
      guard !others.contains(where: { $0.key.isExplicit && !$0.waiting.isEmpty }) else { continue }
      trouble.origins.update(origin) { $0.listenerCancelled() }
    }
    return .cancel(groups, failure(of: entry, trouble).shared)
  }

  private static func origins(holding groups: [GroupID], _ trouble: Trouble) -> [OriginID] {
    groups.compactMap { trouble.holds[$0]?.origin }
  }

  private static func snapshot(of scope: IncidentScope, _ trouble: Trouble) -> SignInSnapshot? {
    guard case .account(let id) = scope, trouble.accounts.contains(id) else { return nil }
    return trouble.accounts[id].signIn.snapshot
  }

  private static func failure(of entry: Incidents.Entry, _ trouble: Trouble) -> CommandFailure {
    if let snapshot = snapshot(of: entry.scope, trouble) {
      return snapshot.rejection ?? CommandFailure(.signInRequired)
    }
    let known = origins(holding: entry.groups, trouble).compactMap { trouble.origins[$0].lastFailure }
    return known.first ?? CommandFailure(entry.scope == .device ? .noNetwork : .refused)
  }
}
