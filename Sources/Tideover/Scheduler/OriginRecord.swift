import Foundation

/// What the scheduler knows about one origin.
final class OriginRecord: Timed {
  /// A time during which commands wait, and probes go out one by one.
  struct Outage {
    var kind: IncidentKind
    /// Whether it has outlasted the grace period.
    var isConfirmed: Bool = false
    /// Whether a listener has cancelled it, so that the next explicit command starts the grace period again.
    var wasCancelled: Bool = false
    var probesInFlight: Int = 0
    var lastProbeAt: Instant = -.infinity
    var failedProbes: Int = 0
    var nextProbeAt: Instant = 0
    var burnedWrites: Int = 0
    var nextWriteProbeAt: Instant = 0
    /// How many more untried endpoints may probe without waiting their turn.
    var quickProbes: Int = 4
    /// Set when a probe is wanted at once: how long to let one in flight finish first.
    var urgency: Double?
  }

  /// A token bucket that the retries to one endpoint share.
  struct RetryBudget {
    static let capacity: Double = 20

    var tokens: Double = capacity
    var updatedAt: Instant
  }

  let origin: Origin
  let serial: Int
  @exclusivity(unchecked) var tracks: [Track] = []
  @exclusivity(unchecked) var outage: Outage?
  /// Grows when an outage ends. An attempt from an earlier epoch says nothing about the present.
  var epoch: Int = 0
  var answers: Int = 0
  var lastAnswerAt: Instant = -.infinity

  /// Failures in a row, with no answer between them.
  var strikes: Int = 0
  var troubleSince: Instant = 0
  var lastFailure: CommandFailure?
  var lastFailureAt: Instant = -.infinity
  /// When each endpoint last failed or probed, during these strikes.
  var triedEndpoints: [UInt64: Instant] = [:]
  /// The recent share of attempts that failed although the origin was up.
  var failureRate: Double = 0
  @exclusivity(unchecked) var budgets: [UInt64: RetryBudget] = [:]

  /// A `Retry-After` in force.
  var hold: (since: Instant, until: Instant)?
  /// No job here has an earlier deadline.
  var earliestDeadline: WorldInstant = .infinity
  var idleSince: Instant?
  var needsReview: Bool = false

  init(_ origin: Origin, serial: Int) {
    self.origin = origin
    self.serial = serial
  }

  /// How many strikes mean "down": a run that the recent failure rate would give about once in 500 tries.
  var tolerance: Int {
    guard failureRate > 0.01 else { return 2 }
    return min(max(Int((log(0.002) / log(min(failureRate, 0.9))).rounded(.up)), 2), 12)
  }

  var isWorthRemembering: Bool { strikes > 0 || outage != nil || hold != nil || failureRate > 0.01 }
}
