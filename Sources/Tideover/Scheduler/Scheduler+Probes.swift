import Foundation
import TideoverSupport

/// Choosing when to probe an origin that is down, and with what.
extension Scheduler {
  /// How long one failing endpoint may keep the writes to all others from trying.
  private static let maxWriteStarvation: Double = 30

  private struct Probe {
    var track: Track
    var isHealthCheck: Bool = false
    var dueAt: Instant
    var isQuick: Bool = false
  }

  mutating func touch(_ origin: OriginRecord) {
    guard !origin.needsReview else { return }
    origin.needsReview = true
    originsToReview.append(origin)
  }

  /// Asks for a probe now, or `gap` after the start of one that is still in flight.
  mutating func urgeProbe(_ origin: OriginRecord, after gap: Double) {
    guard let outage = origin.outage else { return }
    origin.outage?.urgency = min(gap, outage.urgency ?? gap)
    touch(origin)
  }

  /// Brings the next probe forward, unless it would risk a write.
  mutating func hastenProbe(_ origin: OriginRecord) {
    origin.outage?.nextProbeAt = now
    touch(origin)
  }

  mutating func scheduleProbe(_ origin: OriginRecord) {
    guard var outage = origin.outage else { return }
    outage.failedProbes += 1
    outage.nextProbeAt = now + backoff(after: outage.failedProbes)
    // A listener is told only of trouble that a probe has found to outlast the grace period.
    let graceEnd = origin.troubleSince + policy.gracePeriod.seconds
    if !outage.isConfirmed, graceEnd > now { outage.nextProbeAt = min(outage.nextProbeAt, graceEnd) }
    outage.nextWriteProbeAt = now + min(0.5 * pow(3, Double(outage.burnedWrites)), policy.maxWriteProbeInterval.seconds)
    origin.outage = outage
  }

  /// Sends a probe if one is due, and sets the origin's timer.
  mutating func review(_ origin: OriginRecord) {
    origin.needsReview = false
    guard origins[origin.origin] === origin else { return }
    var next = min(origin.hold?.until ?? .infinity, origin.tracks.isEmpty ? forgetTime(origin) : .infinity)
    if case let notice = holdNoticeTime(origin), notice > now { next = min(next, notice) }
    defer { if origins[origin.origin] === origin { wake(origin, at: next) } }
    guard let outage = origin.outage, origin.hold == nil, let probe = chooseProbe(origin, outage) else { return }

    guard probe.dueAt > now else { return launch(probe, origin) }
    next = min(next, probe.dueAt)
    // With only writes to probe with, nothing may come to confirm the outage, and the user's Retry is the way out.
    let graceEnd = origin.troubleSince + policy.gracePeriod.seconds
    guard !outage.isConfirmed, !outage.wasCancelled, outage.probesInFlight == 0, probe.dueAt > graceEnd + 1 else {
      return
    }
    if graceEnd > now {
      next = min(next, graceEnd)
    } else {
      confirm(origin)
      regate(origin.tracks)
    }
  }

  private func chooseProbe(_ origin: OriginRecord, _ outage: OriginRecord.Outage) -> Probe? {
    let candidates = origin.tracks.filter { track in
      track.blocker == .origin && track.queuedCount > 0 && (!track.line.isPaused || track.key.role.isSignIn)
        && !(track.account.map { $0.isOnTrial && $0.running > 0 } ?? false)
    }
    func triedAt(_ endpoint: UInt64) -> Instant { origin.triedEndpoints[endpoint] ?? -.infinity }
    func time(_ scheduled: Instant) -> Instant {
      guard outage.probesInFlight > 0 else { return outage.urgency == nil ? scheduled : now }
      return outage.lastProbeAt + (outage.urgency ?? .infinity)
    }
    func inOrder(_ tracks: [Track]) -> Track? {
      tracks.min { $0.firstQueued?.rank ?? .last < $1.firstQueued?.rank ?? .last }
    }

    let delivery = origin.lastFailure?.delivery
    // When nothing even connects, the endpoint cannot matter and no write is at risk.
    if delivery == .notSent { return inOrder(candidates).map { Probe(track: $0, dueAt: time(outage.nextProbeAt)) } }

    let safe = candidates.filter { $0.key.risk != .unrepeatableWrite || delivery == .refused }
    let best = safe.min {
      (triedAt($0.key.endpoint), $0.key.risk, $1.queuedCount) < (triedAt($1.key.endpoint), $1.key.risk, $0.queuedCount)
    }
    let checker = candidates.first { $0.line.healthCheck?.spec.origin == origin.origin }
    if let checker, let health = checker.line.healthCheck?.spec,
      best.map({ triedAt(health.endpoint) < triedAt($0.key.endpoint) }) ?? true
    {
      return Probe(track: checker, isHealthCheck: true, dueAt: time(outage.nextProbeAt))
    }
    guard let best else {
      // A repeatable command that is probing right now will be back.
      guard !running.elements.contains(where: { $0.isProbe && $0.track?.origin === origin }) else { return nil }
      let untried = candidates.filter { triedAt($0.key.endpoint) == -.infinity }
      return inOrder(untried.isEmpty ? candidates : untried).map {
        Probe(track: $0, dueAt: time(outage.nextWriteProbeAt))
      }
    }
    if triedAt(best.key.endpoint) == -.infinity, outage.quickProbes > 0 {
      return Probe(track: best, dueAt: outage.probesInFlight > 0 ? outage.lastProbeAt + 1 : now, isQuick: true)
    }
    let isStarving = origin.triedEndpoints.count == 1 && now - origin.troubleSince >= Self.maxWriteStarvation
    let starved = isStarving && checker == nil ? candidates.first { triedAt($0.key.endpoint) == -.infinity } : nil
    return Probe(track: starved ?? best, dueAt: time(outage.nextProbeAt))
  }

  private mutating func launch(_ probe: Probe, _ origin: OriginRecord) {
    let line = probe.track.line
    guard line.running < line.limit else {
      if !line.probeWaiters.contains(where: { $0 === origin }) { line.probeWaiters.append(origin) }
      return
    }
    guard let job = probe.isHealthCheck ? healthCheck(on: line) : chooseJob(in: probe.track, origin) else { return }
    origin.triedEndpoints[job.track?.key.endpoint ?? 0] = now
    origin.outage?.didLaunchProbe(at: now, isQuick: probe.isQuick)
    start(job, isProbe: true)
    touch(origin)
  }

  private mutating func healthCheck(on line: Line) -> Job? {
    guard let check = line.healthCheck else { return nil }
    let job = Job(id: -nextSerial(), line: line, spec: check.spec)
    job.work = check.work
    submit(job, 0, doubt: nil, parent: nil)
    return job
  }

  /// The first in order, and every other time one at random, in case only some of the track's URLs are broken.
  private mutating func chooseJob(in track: Track, _ origin: OriginRecord) -> Job? {
    guard track.key.risk != .unrepeatableWrite, origin.lastFailure?.delivery != .notSent else {
      return track.firstQueued
    }
    if let first = track.ready.first, origin.outage?.failedProbes.isMultiple(of: 2) == false { return first }
    guard let heap = [track.ready, track.retrying, track.resting].first(where: { !$0.isEmpty }) else { return nil }
    return heap[Int.random(in: 0..<heap.count, using: &random)]
  }
}

extension OriginRecord.Outage {
  /// A probe that is cancelled schedules no successor. Without a pause, cancelling a list in order would send it all.
  private static let pauseAfterLaunch: Double = 0.1

  fileprivate mutating func didLaunchProbe(at now: Instant, isQuick: Bool) {
    (lastProbeAt, urgency) = (now, nil)
    nextProbeAt = max(nextProbeAt, now + Self.pauseAfterLaunch)
    nextWriteProbeAt = max(nextWriteProbeAt, now + Self.pauseAfterLaunch)
    if isQuick { quickProbes -= 1 }
  }
}

extension Track {
  fileprivate var firstQueued: Job? {
    [ready.first, retrying.first, resting.first].compactMap { $0 }.min { $0.rank < $1.rank }
  }
}

extension Rank {
  fileprivate static let last: Rank = Rank(value: .infinity, serial: .max)
}
