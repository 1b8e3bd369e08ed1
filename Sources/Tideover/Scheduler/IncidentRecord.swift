import TideoverSupport

/// The scheduler's record of one cause of trouble, as one listener sees it.
///
/// `@unchecked Sendable`: everything but the constants is touched only under the scheduler's lock.
final class IncidentRecord: Timed, @unchecked Sendable {
  enum Scope {
    case device
    case origin(OriginRecord)
    case account(AccountRecord)
    case write(Job)

    var kind: IncidentKind {
      switch self {
      case .device: .offline
      case .origin: .server
      case .account: .auth
      case .write: .uncertain
      }
    }

    var identity: ObjectIdentifier? {
      switch self {
      case .device: nil
      case .origin(let record): ObjectIdentifier(record)
      case .account(let record): ObjectIdentifier(record)
      case .write(let job): ObjectIdentifier(job)
      }
    }
  }

  struct Key: Hashable {
    var scope: ObjectIdentifier?
    var listener: ObjectIdentifier?
  }

  enum State: Equatable {
    /// The listener is to be called as soon as it may be.
    case due
    case asking
    /// The listener said Retry at this time, and no attempt has failed since.
    case retrying(since: Instant)
    case dismissed
    /// The offline notice was cancelled. It stays away, and later commands wait only for a bounded time.
    case abandoned
  }

  let scope: Scope
  let serial: Int
  /// The listener that the commands named, or nil for the center's.
  let ownListener: RecoveryListener?
  var tracks: [Track] = []
  var state: State = .due
  /// Set while a listener knows of this incident.
  var count: LiveCount?
  var publishedCount: Int = 0
  var round: Int = 0
  /// Names the latest call of the listener, so that a late answer is ignored.
  var question: Int = 0
  var earliestAsk: Instant = -.infinity
  var needsReview: Bool = false

  init(_ scope: Scope, serial: Int, ownListener: RecoveryListener?) {
    self.scope = scope
    self.serial = serial
    self.ownListener = ownListener
  }

  var key: Key { Key(scope: scope.identity, listener: ownListener.map(ObjectIdentifier.init)) }

  var waitingCount: Int {
    if case .write(let job) = scope { return job.phase == .uncertain ? 1 : 0 }
    return tracks.reduce(0) { $0 + ($1.prompts ? $1.waiting.count : 0) }
  }

  var origin: Origin? {
    switch scope {
    case .origin(let record): record.origin
    case .write(let job): job.spec.origin
    default: nil
    }
  }

  var wasShown: Bool { count != nil || state == .dismissed || state == .abandoned }
}
