import TideoverSupport

/// Where commands wait, and what holds them there.
extension Scheduler {
  /// Past this many tracks for one origin, further endpoints share one.
  private static let maxTracksPerOrigin: Int = 32

  mutating func enqueue(_ job: Job, as phase: Job.Phase, until end: Instant = .infinity) {
    let track = job.track ?? attach(job)
    track.file(job, nil)
    job.phase = phase
    job.phaseEnd = end
    track.file(job, job.rank)
    track.waiting.set(job, Rank(value: job.waitingSince, serial: job.id))
    rearm(job)
    changed(track)
    let origin = track.origin
    origin.earliestDeadline = min(origin.earliestDeadline, job.deadline)
    if let hold = origin.hold, job.deadline < moment.worldTime(of: hold.until) { return stop(job, .deadline) }
    if origin.outage != nil { touch(origin) }
  }

  private mutating func attach(_ job: Job) -> Track {
    let spec = job.spec
    let busy = job.line.openTracks.first?.origin ?? running.elements.last?.track?.origin
    let known = busy?.origin == spec.origin ? busy : origins[spec.origin]
    let origin = known ?? OriginRecord(spec.origin, serial: nextSerial())
    if origin.tracks.isEmpty { becameBusy(origin) }
    if spec.isExplicit, origin.outage?.wasCancelled == true { restartGrace(origin) }
    let isRead = !spec.isWrite || job.history?.fetchesResult == true
    var key = Track.Key(
      line: ObjectIdentifier(job.line), endpoint: spec.endpoint,
      risk: isRead ? .read : spec.isRepeatable ? .repeatableWrite : .unrepeatableWrite, role: spec.role,
      isExplicit: spec.isExplicit, needsSignIn: spec.needsSignIn, allowsExpensive: spec.allowsExpensive,
      allowsConstrained: spec.allowsConstrained, listener: spec.listener.map(ObjectIdentifier.init),
      isDurable: spec.isDurable, hasFallback: spec.hasFallback)
    var found = origin.tracks.first { $0.key == key }
    if found == nil, origin.tracks.count >= Self.maxTracksPerOrigin {
      key.endpoint = 0
      found = origin.tracks.first { $0.key == key }
    }
    let track = found ?? Track(key: key, line: job.line, origin: origin, listener: spec.listener)
    if found == nil {
      origin.tracks.append(track)
      track.account?.tracks.append(track)
      if spec.role == .refresh { job.line.account?.refreshTrack = track }
      regate(track)
    }
    track.jobCount += 1
    job.track = track
    job.waitingSince = now
    return track
  }

  mutating func detach(_ job: Job) {
    guard let track = job.track else { return }
    track.file(job, nil)
    track.waiting.set(job, nil)
    job.track = nil
    track.jobCount -= 1
    changed(track)
    if track.origin.outage != nil { touch(track.origin) }
    guard track.jobCount == 0 else { return }
    join(track, to: nil)
    wake(track, at: .infinity)
    track.origin.tracks.removeAll { $0 === track }
    track.account?.tracks.removeAll { $0 === track }
    if let account = track.line.account, account.refreshTrack === track {
      account.refreshTrack = nil
      regate(account.tracks)
    }
    if track.origin.tracks.isEmpty { becameIdle(track.origin) }
  }

  mutating func regate(_ tracks: [Track]) { for track in tracks { regate(track) } }

  /// Works out afresh what holds a track, and which incident it waits on.
  mutating func regate(_ track: Track) {
    let before = track.blocker
    var scope: IncidentRecord.Scope?
    var since: Instant?
    (track.blocker, track.heldBy) = (nil, nil)
    let origin = track.origin
    if let account = track.account, !account.isUsable {
      track.blocker = .signIn
      if account.snapshot.phase == .needsLogin {
        (scope, since) = (.account(account), now)
      } else if let refresh = account.refreshTrack, refresh.blocker == .origin {
        track.heldBy = refresh.origin
      }
    } else if declines(track.key, origin.origin) {
      (track.blocker, since) = (.declinedNetwork, now)
    } else if let account = track.account, account.isOnTrial, account.running > 0, origin.outage == nil {
      track.blocker = .passwordTrial
    } else if origin.outage != nil || origin.hold != nil {
      (track.blocker, track.heldBy) = (.origin, origin)
    }
    if let holder = track.heldBy {
      scope = incidentScope(of: holder)
      since = holder.outage == nil ? holder.hold?.since : holder.troubleSince
    }
    // One trouble can turn into another, and the wait goes on counting.
    let carriesOn = track.blocker != nil && (since != nil || before == .signIn)
    track.troubledSince = carriesOn ? track.troubledSince ?? since : nil
    join(track, to: scope)
    changed(track)
    if before != track.blocker, origin.outage != nil { touch(origin) }
    if let account = track.line.account, account.refreshTrack === track { regate(account.tracks) }
  }

  private func declines(_ key: Track.Key, _ origin: Origin) -> Bool {
    ((network.isExpensive && !key.allowsExpensive) || (network.isConstrained && !key.allowsConstrained))
      && !origin.isLoopback
  }

  /// Brings everything that depends on a track's contents up to date.
  mutating func changed(_ track: Track) {
    let rank = track.blocker == nil ? track.head?.rank : nil
    track.line.openTracks.set(track, rank)
    if rank != nil { touch(track.line) }
    if let incident = track.incident { touch(incident) }
    if let account = track.account, !account.isUsable { touch(account) }
    wake(track, at: min(track.starvedUntil ?? .infinity, giveUpTime(in: track)))
  }

  mutating func timerFired(_ track: Track) {
    if let time = track.starvedUntil, time <= now { track.starvedUntil = nil }
    while giveUpTime(in: track) <= now, let job = track.waiting.first {
      if job.spec.role == .refresh, job.line.account?.hasWaitingJobs == true {
        // The commands that wait for this refresh have bounds of their own.
        job.waitingSince = max(now + 1, track.heldBy?.hold?.until ?? now)
        track.waiting.set(job, Rank(value: job.waitingSince, serial: job.id))
      } else {
        stop(job, .failure(waitingFailure(of: job) ?? CommandFailure(.timeout)))
      }
    }
    if track.jobCount > 0 { changed(track) }
  }

  /// When the job that has waited longest has waited enough.
  private func giveUpTime(in track: Track) -> Instant {
    guard let since = track.troubledSince, let longest = track.waiting.firstRank?.value else { return .infinity }
    let time = max(since, longest) + patience(of: track)
    // There is no point in waiting for a release that comes too late.
    return time < track.heldBy?.hold?.until ?? time ? now : time
  }

  private func patience(of track: Track) -> Double {
    // Long enough for a probe that is due to be this command.
    if track.key.hasFallback, track.heldBy != nil || track.blocker == .declinedNetwork { return 0.5 }
    if track.key.isDurable { return policy.maxWaitWithListener?.seconds ?? .infinity }
    guard track.key.isExplicit else { return policy.maxImplicitWait.seconds }
    if track.blocker == .declinedNetwork { return .infinity }
    let kind = track.incident?.scope.kind ?? track.heldBy.map { $0.outage?.kind ?? .server } ?? .auth
    let isAttended =
      (track.listener?.kinds.contains(kind) == true || listeners[kind] != nil) && track.incident?.state != .abandoned
    return isAttended ? policy.maxWaitWithListener?.seconds ?? .infinity : policy.maxWaitWithoutListener.seconds
  }
}
