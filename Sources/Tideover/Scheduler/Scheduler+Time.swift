/// Sparing commands from time that was not theirs to use: a suspension, or a slow link.
extension Scheduler {
  /// After a suspension, how long attempts have at least to read what arrived during it.
  private static let catchUpTime: Double = 0.5
  /// The slowest movement that keeps an attempt alive. Each byte earns the time that it takes at this rate.
  private static let slowestBytesPerSecond: Double = 1000

  mutating func advance(to time: Moment) {
    let gap = time.suspended - moment.suspended
    moment.world = max(moment.world, time.world)
    moment.suspended = max(moment.suspended, time.suspended)
    now = max(now, moment.running)
    if gap > 0 { resumed(after: gap) }
  }

  /// Extends a timeout, but never to more than a whole one from now, so that a fast start buys no long stall.
  mutating func moved(_ job: Job, serial: Int, bytes: Int) {
    guard job.phase == .running, job.serial == serial, !job.isInterrupted, job.spec.sparesMovement else { return }
    guard job.deadline > moment.world else { return }
    let earned = Double(bytes) / Self.slowestBytesPerSecond
    job.phaseEnd = max(job.phaseEnd, min(job.phaseEnd + earned, now + job.spec.timeout))
    rearm(job)
  }

  /// The process runs again. What it knew about the network is old, and replies may be waiting unread.
  private mutating func resumed(after gap: Double) {
    for job in running.elements {
      job.wasSuspended = true
      job.phaseEnd = max(job.phaseEnd, now + Self.catchUpTime)
      if job.deadline <= moment.world {
        // Nothing more may be sent, but a reply that is already here still counts.
        deadlines.set(job, nil)
        job.ending = job.ending ?? .deadline
        job.phaseEnd = now + Self.catchUpTime
      }
      rearm(job)
    }
    let settled: [IncidentRecord.State] = [.asking, .dismissed, .abandoned]
    let known = Set(incidents.values.filter { settled.contains($0.state) }.map(\.scope.identity))
    for origin in originsInOrder {
      // `Retry-After` is in the server's time, which has gone on.
      origin.hold?.until -= gap
      if let hold = origin.hold, hold.until <= now { endHold(origin) }
      // Unless its prompt is open or was dismissed, trouble is old news, and has to outlast a new grace period.
      if incidentScope(of: origin).map({ known.contains($0.identity) }) != true {
        origin.troubleSince = now
        origin.outage?.isConfirmed = false
        origin.hold?.since = now
      }
      origin.outage?.failedProbes = 0
      hastenProbe(origin)
      regate(origin.tracks)
    }
  }
}
