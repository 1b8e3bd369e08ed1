/// The scheduler's record of one command. It holds no task or timer of its own.
///
/// `@unchecked Sendable`: everything but the constants is touched only under the scheduler's lock.
final class Job: Timed, @unchecked Sendable {
  /// What the scheduler needs to know about a command.
  struct Spec: Sendable {
    var origin: Origin
    var endpoint: UInt64 = 0
    var role: Plan.Role = .ordinary
    var priority: Priority = .normal
    var isExplicit: Bool = true
    var isWrite: Bool = false
    var isRepeatable: Bool = true
    var needsSignIn: Bool = false
    var allowsExpensive: Bool = true
    var allowsConstrained: Bool = true
    var timeout: Double = 20
    /// Whether bytes that move extend the timeout.
    var sparesMovement: Bool = false
    var deadline: Double = .infinity
    /// For how long after the first attempt in doubt a repeat is safe.
    var replayLifetime: Double = .infinity
    var listener: RecoveryListener?
    /// The only account that it may be sent as.
    var owner: String?
    /// It is also on disk, so it waits out trouble of any length, and a later run can replay it.
    var isDurable: Bool = false
    /// It has a stored reply to fall back on, so it does not wait out trouble.
    var hasFallback: Bool = false

    /// A write, or a login or refresh, whose lost reply can hold the only copy of a token.
    var mustNotBeCut: Bool { isWrite || role.isSignIn }
  }

  enum Phase {
    /// Waiting for prerequisites, or not submitted yet.
    case blocked
    case ready
    /// Waiting out its own backoff.
    case resting
    /// Ready again, when the retry budget allows.
    case retrying
    case running
    /// A write in doubt that is being reconciled, or asked about.
    case uncertain
    case finished
  }

  /// Why a command ends without a result of its own.
  enum Ending {
    case cancelled
    case deadline
    indirect case failure(CommandFailure)
  }

  /// What has gone wrong so far. Most commands never need one.
  final class History {
    var lastFailure: CommandFailure?
    /// When the first attempt that may have been applied began.
    var doubtSince: WorldInstant?
    var fetchesResult: Bool = false
    var failingSince: Instant?
    var failures: Int = 0
    var damagedReplies: Int = 0
    /// How many answers its origin had given when this command first failed.
    var answersAtFailure: Int?
    var rejections: Int = 0
    /// Rejections with no success of the account's in between, and its latest success at the last of them.
    var fruitless: (rejections: Int, proofSerial: Int) = (0, 0)
    /// A 401 that is held back while other commands show whether the credentials or the endpoint are at fault.
    var appeal: (generation: Int, serial: Int)?
    var uncertainSince: Instant?
    var reconciliations: Int = 0
    /// A listener cancelled the incident while this attempt was in flight.
    var isLastAttempt: Bool = false
    /// Whether the next start replaces the last attempt instead of counting as another.
    var isRestarting: Bool = false
    var restarts: Int = 0
    /// How many of its connections in a row were retired as silent or closing.
    var suspectConnections: Int = 0
  }

  enum QueueSlot: HeapSlot {
    static func index(of element: Job) -> Int { element.queueIndex }
    static func move(_ element: Job, to index: Int) { element.queueIndex = index }
  }

  enum WaitingSlot: HeapSlot {
    static func index(of element: Job) -> Int { element.waitingIndex }
    static func move(_ element: Job, to index: Int) { element.waitingIndex = index }
  }

  enum LineSlot: HeapSlot {
    static func index(of element: Job) -> Int { element.lineIndex }
    static func move(_ element: Job, to index: Int) { element.lineIndex = index }
  }

  enum AccountSlot: HeapSlot {
    static func index(of element: Job) -> Int { element.accountIndex }
    static func move(_ element: Job, to index: Int) { element.accountIndex = index }
  }

  enum RunningSlot: HeapSlot {
    static func index(of element: Job) -> Int { element.runningIndex }
    static func move(_ element: Job, to index: Int) { element.runningIndex = index }
  }

  enum DeadlineSlot: HeapSlot {
    static func index(of element: Job) -> Int { element.deadlineIndex }
    static func move(_ element: Job, to index: Int) { element.deadlineIndex = index }
  }

  let id: Int
  let line: Line
  @exclusivity(unchecked) var spec: Spec
  /// Whatever carries out the scheduler's actions for this job. The scheduler only hands it back.
  var work: (any Work)?

  var phase: Phase = .blocked
  var unmetPrerequisites: Int = 0
  var track: Track?
  var deadline: WorldInstant = .infinity
  /// When the backoff, timeout or reconcile pause of the current phase ends.
  var phaseEnd: Instant = .infinity
  var waitingSince: Instant = 0
  var ending: Ending?
  private(set) var history: History?

  var attempts: Int = 0
  /// Names the current attempt or reconcile step, so that the result of an abandoned one is ignored.
  var serial: Int = 0
  var startedAt: Instant = 0
  var startedAtInWorld: WorldInstant = 0
  var originEpoch: Int = 0
  var generation: Int = 0
  var isProbe: Bool = false
  var isOnWire: Bool = false
  var isInterrupted: Bool = false
  /// Whether the process was suspended during the current attempt.
  var wasSuspended: Bool = false
  /// Whether the network changed during the current attempt.
  var sawNetworkChange: Bool = false

  private var queueIndex: Int = -1
  private var waitingIndex: Int = -1
  private var lineIndex: Int = -1
  private var accountIndex: Int = -1
  private var runningIndex: Int = -1
  private var deadlineIndex: Int = -1

  init(id: Int, line: Line, spec: Spec) {
    self.id = id
    self.line = line
    self.spec = spec
  }

  /// The history, made on first use.
  var past: History {
    let past = history ?? History()
    history = past
    return past
  }

  var isInDoubt: Bool { history?.doubtSince != nil }

  /// Whether its next request may be sent twice. After a write's redirect, that is only the GET for the result.
  var isRepeatable: Bool { spec.isRepeatable || history?.fetchesResult == true }

  var account: AccountRecord? { spec.needsSignIn ? line.account : nil }

  /// Sign-in goes ahead of everything that it could free.
  var rank: Rank { Rank(value: spec.role.isSignIn ? -.infinity : -Double(spec.priority.rawValue), serial: id) }
}

/// The side of a command that does things. The scheduler never calls it; it returns actions that name it.
protocol Work: AnyObject, Sendable {
  /// The command, for a listener to look at.
  var subject: (any Sendable)? { get }
  func perform(_ action: Scheduler.JobAction, for job: Job)
}
