/// Commands that always wait, and go on, together. Closing a track parks all of them in one step.
final class Track: Timed {
  /// How much a failed attempt can cost.
  enum Risk: Comparable {
    case read
    case repeatableWrite
    case unrepeatableWrite
  }

  struct Key: Equatable {
    var line: ObjectIdentifier
    var endpoint: UInt64
    var risk: Risk
    var role: Plan.Role
    var isExplicit: Bool
    var needsSignIn: Bool
    var allowsExpensive: Bool
    var allowsConstrained: Bool
    var listener: ObjectIdentifier?
    var isDurable: Bool
    var hasFallback: Bool
  }

  /// What keeps a track closed.
  enum Blocker {
    case signIn
    /// One command is trying a password for all the others.
    case passwordTrial
    case declinedNetwork
    case origin
  }

  enum LineSlot: HeapSlot {
    static func index(of element: Track) -> Int { element.lineIndex }
    static func move(_ element: Track, to index: Int) { element.lineIndex = index }
  }

  let key: Key
  let line: Line
  let origin: OriginRecord
  let listener: RecoveryListener?

  /// Every job that belongs here, running or not.
  var jobCount: Int = 0
  @exclusivity(unchecked) var ready: Heap<Job.QueueSlot> = Heap()
  @exclusivity(unchecked) var resting: Heap<Job.QueueSlot> = Heap()
  @exclusivity(unchecked) var retrying: Heap<Job.QueueSlot> = Heap()
  /// The jobs of the three heaps above, and any probe, by how long they have waited.
  @exclusivity(unchecked) var waiting: Heap<Job.WaitingSlot> = Heap()

  var blocker: Blocker?
  /// The origin whose trouble holds this track: its own, or that of the refresh which it waits for.
  var heldBy: OriginRecord?
  var incident: IncidentRecord?
  /// When the trouble began that counts against the jobs' bounded wait.
  var troubledSince: Instant?
  /// When the retry budget next has something to give.
  var starvedUntil: Instant?

  private var lineIndex: Int = -1

  init(key: Key, line: Line, origin: OriginRecord, listener: RecoveryListener?) {
    self.key = key
    self.line = line
    self.origin = origin
    self.listener = listener
  }

  var account: AccountRecord? { key.needsSignIn ? line.account : nil }
  /// Whether its commands count in the incident that holds them.
  var prompts: Bool { key.isExplicit && !(key.hasFallback && heldBy != nil) }
  var queuedCount: Int { ready.count + resting.count + retrying.count }

  /// The job that would start next.
  var head: Job? {
    guard starvedUntil == nil, let retry = retrying.firstRank, ready.firstRank.map({ retry < $0 }) ?? true else {
      return ready.first
    }
    return retrying.first
  }

  /// Files the job under its phase, or with nil takes it out.
  func file(_ job: Job, _ rank: Rank?) {
    switch job.phase {
    case .ready: ready.set(job, rank)
    case .resting: resting.set(job, rank)
    case .retrying: retrying.set(job, rank)
    default: break
    }
  }
}
