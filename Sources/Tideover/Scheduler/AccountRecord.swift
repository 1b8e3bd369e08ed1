/// The scheduler's view of one authenticator.
///
/// `@unchecked Sendable`: everything but the constants is touched only under the scheduler's lock.
final class AccountRecord: @unchecked Sendable {
  /// What the account's commands have found out, for its authenticator.
  enum Report: Sendable {
    case needed
    case accepted(generation: Int)
    case userRetried
    case loginAbandoned
  }

  let report: @Sendable (Report) -> Void
  @exclusivity(unchecked) var snapshot: SignInSnapshot
  /// Keeps the snapshots coming.
  var registration: Registration?

  /// Every unfinished job that needs this account, wherever it waits.
  @exclusivity(unchecked) var jobs: Roster<Job.AccountSlot> = Roster()
  var tracks: [Track] = []
  /// The track of the refresh that this account is waiting for.
  var refreshTrack: Track?
  var running: Int = 0
  var rejectedGeneration: Int = -1
  /// The newest generation that a server has accepted, and the latest attempt that it accepted.
  var proof: (generation: Int, serial: Int) = (-1, 0)
  /// The snapshot version that `needed` or `loginAbandoned` was last reported for.
  var reportedVersion: Int = -1
  /// Whether commands were waiting for a login at the last review.
  var hadWaitingJobs: Bool = false
  var needsReview: Bool = false

  init(_ snapshot: SignInSnapshot, report: @escaping @Sendable (Report) -> Void) {
    self.snapshot = snapshot
    self.report = report
  }

  var isUsable: Bool { snapshot.phase == .ready && snapshot.generation > rejectedGeneration }
  var isProved: Bool { proof.generation == snapshot.generation }
  var isOnTrial: Bool { !isProved && snapshot.credentials?.isPassword == true }
  var hasWaitingJobs: Bool { tracks.contains { !$0.waiting.isEmpty } }
}
