/// Starting an attempt again, uncounted, when it failed for a reason that says nothing about its server.
extension Scheduler {
  /// How many connections in a row may go silent or turn a command away before that counts as the origin's trouble.
  ///
  /// After that the command is no longer cut on suspicion, since a long queue on a slow link looks like silence too.
  private static let maxSuspectConnections: Int = 2
  /// A connection that lasted this long ends such a run, so that a long download can pass many tunnels.
  private static let healthyConnectionTime: Double = 30

  /// When the transport may give up on the connection of this job's next attempt.
  func restartRule(for job: Job) -> RestartRule {
    guard job.isRepeatable else { return .never }
    // A sign-in's reply can hold the only copy of a token, so it is worth waiting for while it can still come.
    let isPatient = job.spec.role.isSignIn || job.history?.suspectConnections ?? 0 >= Self.maxSuspectConnections
    return isPatient ? .onNetworkChange : .onSuspicion
  }

  /// Whether a failed attempt counts against neither its command nor its origin. It uses up the job's allowance.
  func excuse(_ diagnosis: Diagnosis, of job: Job) -> Bool {
    // A health check is a new job each time, so no allowance would bound it.
    guard diagnosis.isConnectionFailure, job.spec.role != .healthCheck else { return false }
    // iOS takes back the sockets of a suspended app, and a server gives up on a client that is asleep.
    if job.wasSuspended || diagnosis.transportKind == .networkChanged { return true }
    // A write that was left to finish on the old network, and did not. It is not sent again either way.
    if job.sawNetworkChange, !diagnosis.mayRepeat { return true }
    guard diagnosis.transportKind == .connectionRetired else { return false }
    if now - job.startedAt >= Self.healthyConnectionTime { job.past.suspectConnections = 0 }
    job.past.suspectConnections += 1
    return job.past.suspectConnections <= Self.maxSuspectConnections
  }

  mutating func restart(_ job: Job, at origin: OriginRecord) {
    job.past.isRestarting = true
    if job.isProbe { hastenProbe(origin) }
    enqueue(job, as: .ready)
  }
}
