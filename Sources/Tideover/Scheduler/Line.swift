/// The scheduler's record of one queue.
///
/// `@unchecked Sendable`: everything but the constants is touched only under the scheduler's lock.
final class Line: @unchecked Sendable {
  let account: AccountRecord?
  var limit: Int
  var isPaused: Bool = false
  /// A request that may probe its origin at no risk.
  var healthCheck: (spec: Job.Spec, work: any Work)?

  @exclusivity(unchecked) var jobs: Roster<Job.LineSlot> = Roster()
  var running: Int = 0
  /// The number of unfinished explicit commands.
  var activity: Int = 0
  /// The tracks that have a command free to start, by that command's rank.
  @exclusivity(unchecked) var openTracks: Heap<Track.LineSlot> = Heap()
  /// Origins whose probe is due, and needs a slot here.
  @exclusivity(unchecked) var probeWaiters: [OriginRecord] = []
  var needsPump: Bool = false

  init(limit: Int, account: AccountRecord?) {
    self.limit = max(limit, 1)
    self.account = account
  }

  var jobsInOrder: [Job] { jobs.elements.sorted { $0.id < $1.id } }
}
