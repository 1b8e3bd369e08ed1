import Foundation
import TideoverSupport

/// Decides from real results whether an origin is down. While the breaker is open there is an outage.
struct CircuitBreaker {
  /// A time during which commands wait, and probes go out one by one.
  struct Outage {
    /// `server`, or `offline` if it is the device that has no way out.
    var kind: IncidentKind
    /// Whether it has outlasted the grace period, so that a listener may hear of it.
    var isConfirmed: Bool = false
    /// Whether a listener has cancelled it, so that the next explicit command starts the grace period again.
    var wasCancelled: Bool = false
  }

  /// One failure proves little, and a flaky origin must not need so many that an outage goes unnoticed.
  private static let failuresToOpen: ClosedRange<Int> = 2...12
  /// The breaker opens on a run of failures that the recent failure rate would give once in 500 tries.
  private static let falseAlarmChance: Double = 0.002
  /// Each result moves the failure rate this far, so it reflects about the last 32.
  private static let weightOfResult: Double = 1.0 / 32
  /// Below the lower rate an origin counts as reliable. The upper one keeps the logarithm finite.
  private static let meaningfulRates: ClosedRange<Double> = 0.01...0.9
  /// One burst of failures, such as a full queue's, counts as no more than this many.
  private static let maxFailuresPerBurst: Int = 8
  /// A failure this much later than any probe would have been is new trouble, and gets a new grace period.
  private static let lullMargin: Double = 1

  private(set) var outage: Outage?
  private(set) var troubleSince: Instant = 0
  private(set) var failuresInARow: Int = 0

  private let policy: RecoveryPolicy
  private var lastFailureAt: Instant = -.infinity
  private var lastAnswerAt: Instant = -.infinity
  /// The recent share of attempts that failed although the origin was up.
  private var failureRate: Double = 0

  init(policy: RecoveryPolicy) { self.policy = policy }

  var graceEnd: Instant { troubleSince + policy.gracePeriod.seconds }
  var isWorthRemembering: Bool { failuresInARow > 0 || outage != nil || isFlaky }

  private var isFlaky: Bool { failureRate > Self.meaningfulRates.lowerBound }

  private var failuresNeeded: Int {
    guard isFlaky else { return Self.failuresToOpen.lowerBound }
    let run = log(Self.falseAlarmChance) / log(min(failureRate, Self.meaningfulRates.upperBound))
    return min(max(Int(run.rounded(.up)), Self.failuresToOpen.lowerBound), Self.failuresToOpen.upperBound)
  }

  /// Counts a failure that is the origin's, or the device's.
  mutating func failed(_ diagnosis: Diagnosis, startedAt: Instant, network: DeviceNetwork?, at now: Instant) {
    let isAfterLull = outage == nil && startedAt - lastFailureAt > policy.maxProbeInterval.seconds + Self.lullMargin
    if failuresInARow == 0 || isAfterLull {
      troubleSince = diagnosis.failure.kind == .timeout ? max(startedAt, lastAnswerAt) : now
    }
    failuresInARow += 1
    lastFailureAt = now

    let kind = kind(of: diagnosis, network: network)
    if outage == nil {
      let hasLasted = failuresInARow >= Self.failuresToOpen.lowerBound && now >= graceEnd
      guard failuresInARow >= failuresNeeded || hasLasted || kind == .offline else { return }
      outage = Outage(kind: kind)
    } else if outage?.kind != kind {
      // The network is back and the server is not, or the reverse. That deserves its own grace period.
      outage?.kind = kind
      restartGracePeriod(at: now)
    }
    if now >= graceEnd { confirm() }
  }

  /// Closes the breaker.
  mutating func answered(at now: Instant) {
    lastAnswerAt = now
    failureRate -= failureRate * Self.weightOfResult
    // Failures in an outage that lasted were no matter of chance.
    if outage?.isConfirmed != true {
      for _ in 0..<min(failuresInARow, Self.maxFailuresPerBurst) {
        failureRate += (1 - failureRate) * Self.weightOfResult
      }
    }
    failuresInARow = 0
    outage = nil
  }

  mutating func confirm() { if outage?.wasCancelled == false { outage?.isConfirmed = true } }

  mutating func restartGracePeriod(at now: Instant) {
    outage?.isConfirmed = false
    troubleSince = now
  }

  mutating func setCancelled(_ wasCancelled: Bool) {
    outage?.wasCancelled = wasCancelled
    if wasCancelled { outage?.isConfirmed = false }
  }

  /// `network` is nil for an origin on this device, which is never offline.
  private func kind(of diagnosis: Diagnosis, network: DeviceNetwork?) -> IncidentKind {
    guard diagnosis.cause != .offline else { return .offline }
    guard diagnosis.cause == .unreachable, let network else { return .server }
    let kind = diagnosis.failure.kind
    // A refusal is an answer from somewhere, whatever the monitor says.
    guard network.status.isOnline else { return kind == .refused ? .server : .offline }
    return kind == .noNetwork && network.lastAnswerAt <= troubleSince ? .offline : .server
  }
}

/// What is known about the device's own connection.
struct DeviceNetwork {
  /// What the monitor says, which can be wrong in both directions.
  var status: NetworkStatus
  /// When a host beyond this device last answered.
  var lastAnswerAt: Instant = -.infinity
  /// Whether attempts have found the device offline for longer than the grace period.
  var isConfirmedOffline: Bool = false
}
