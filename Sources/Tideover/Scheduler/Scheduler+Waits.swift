extension Scheduler {
  /// Why a command is not running, and when that may change. It is nil for one that is running or has finished.
  func wait(of record: CommandRecord) -> (reason: CommandWait.Reason, until: WorldInstant)? {
    guard let id = record.id else { return nil }
    let wait: (reason: CommandWait.Reason, until: Instant)
    switch record.life.phase {
    case .running, .finished: return nil
    case .blocked: wait = (.prerequisite, .infinity)
    case .uncertain: wait = (.confirmation, record.life.nextWake)
    case .waiting(let readiness): wait = waitInGroup(id, record, readiness)
    }
    return (wait.reason, time.worldTime(of: wait.until))
  }

  private func waitInGroup(_ id: CommandID, _ record: CommandRecord, _ readiness: Readiness)
    -> (CommandWait.Reason, Instant)
  {
    guard let group = admission.group(of: id) else { return (.slot, .infinity) }
    if admission.queues[record.queue].isPaused, !record.life.spec.role.isSignIn { return (.paused, .infinity) }
    if let hold = trouble.holds[group] { return wait(under: hold) }
    if readiness == .backingOff { return (.backoff, record.life.nextWake) }
    let delay = admission.groups[group].delay
    let awaitsBudget = delay == .all || (delay == .retries && readiness == .retrying)
    return awaitsBudget ? (.backoff, admission.endOfDelay(of: group)) : (.slot, .infinity)
  }

  private func wait(under hold: Hold) -> (CommandWait.Reason, Instant) {
    if let id = hold.origin {
      let origin = trouble.origins[id]
      if let pause = origin.retryAfter, pause.until > time.running { return (.retryAfter, pause.until) }
      return (origin.outage?.kind == .offline ? .offline : .server, origin.nextProbeAt)
    }
    if hold.reason == .declinedNetwork { return (.otherNetwork, .infinity) }
    return (hold.scope == nil ? .credentials : .login, .infinity)
  }
}
