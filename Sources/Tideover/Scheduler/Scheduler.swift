import TideoverSupport

/// Every decision about when commands run, wait and end, for all the queues of one recovery center.
///
/// It is a state machine: `handle` takes an event and the time, and leaves `actions` for the caller to carry out after
/// it has released the lock. It does no I/O, reads no clock and runs no user code.
struct Scheduler {
  enum Event {
    /// `doubt` is set for a write that an earlier run may have applied, and `parent` for a reconcile's question.
    case submit(Job, prerequisites: Int = 0, doubt: EarlierDoubt? = nil, parent: Job? = nil)
    case prerequisiteEnded(Job, CommandFailure?)
    /// The command has a result without having been sent, as from a cache.
    case resolved(Job, Delivered)
    case lookedUp(Job, hasFallback: Bool)
    /// A streamed attempt is alive, or is held by its reader.
    case progressed(Job, serial: Int, isPaused: Bool)
    /// This many more bytes of an attempt's request or reply have crossed the network.
    case moved(Job, serial: Int, bytes: Int)
    case attemptEnded(Job, serial: Int, AttemptResult)
    case reconciled(Job, serial: Int, Finding)
    case cancel(Job)
    case cancelAll(Line)
    case setPriority(Job, Priority)
    case setPaused(Line, Bool)
    case setLimit(Line, Int)
    case setListener(IncidentKind, RecoveryListener?)
    case removeListener(RecoveryListener)
    case answered(IncidentRecord, question: Int, Incident.Answer)
    case networkChanged(NetworkStatus)
    case signInChanged(AccountRecord, SignInSnapshot)
    /// Probe everything that is down, now.
    case probe
    case tick
  }

  /// Hands a command's output to its caller. The scheduler only passes it along.
  typealias Delivered = @Sendable () -> Void

  enum AttemptResult {
    case success(Delivered)
    indirect case failure(Diagnosis)
  }

  enum Finding {
    case applied(Delivered)
    case notApplied
    case cannotTellYet
    case unavailable
  }

  enum Outcome {
    case success(Delivered)
    /// A listener said that the write happened, so there is no reply to decode.
    case applied(attempts: Int)
    case cancelled
    indirect case failure(CommandFailure)
  }

  /// Leave to make one attempt.
  struct Ticket {
    var serial: Int
    /// The attempt's number. A restart keeps that of the attempt which it replaces.
    var number: Int
    /// Counts every start of the command, restarts included.
    var startCount: Int
    var isRestart: Bool
    var isInDoubt: Bool
    var fetchesResult: Bool
    var startedAt: WorldInstant
    var restartRule: RestartRule
    /// Whether the monitor says that there is no network, and the origin would need one.
    var isOffline: Bool
    var hasFallback: Bool
    var credentials: Credentials?
  }

  enum JobAction {
    case submitted(activity: Int)
    indirect case start(Ticket)
    /// Cancel the attempt or reconcile step in progress.
    case interrupt
    indirect case reconcile(serial: Int, CommandFailure)
    /// Ask the authenticator to renew these credentials, on this command's queue.
    indirect case renew(generation: Int, CommandFailure)
    case finish(Outcome, activity: Int)
  }

  enum Action {
    case job(Job, any Work, JobAction)
    indirect case ask(IncidentRecord, question: Int, RecoveryListener, Incident, subject: (any Work)?)
    case count(LiveCount, Int)
    /// Cancel the listener, if it is still running.
    case close(IncidentRecord, LiveCount, IncidentEvent)
    case report(AccountRecord, AccountRecord.Report)
  }

  /// How long an interrupted attempt has to say whether it was sent.
  static let interruptGrace: Double = 1

  let policy: RecoveryPolicy
  var actions: [Action] = []
  /// The time of the latest event.
  var moment: Moment = Moment(world: 0)
  /// The same, in running time. It is kept apart so that rounding cannot make it run backwards.
  var now: Instant = 0
  var random: SeededRandom
  var network: NetworkStatus
  var listeners: [IncidentKind: RecoveryListener] = [:]

  var origins: [Origin: OriginRecord] = [:]
  var incidents: [IncidentRecord.Key: IncidentRecord] = [:]
  var running: Roster<Job.RunningSlot> = Roster()
  /// The jobs that have a deadline, by its time.
  var deadlines: Heap<Job.DeadlineSlot> = Heap()
  var unfinishedJobs: Int = 0
  /// How many running jobs must not be cut.
  var runningWrites: Int = 0
  /// When a host beyond this device last answered.
  var lastRemoteAnswerAt: Instant = -.infinity
  /// Whether the device has been offline for longer than the grace period.
  var isOffline: Bool = false

  // What the current event has touched, for `settle`.
  var linesToPump: [Line] = []
  var originsToReview: [OriginRecord] = []
  var accountsToReview: [AccountRecord] = []
  var incidentsToReview: [IncidentRecord] = []

  private var timers: Heap<Timed.TimerSlot> = Heap()
  private var lastSerial: Int = 0

  init(policy: RecoveryPolicy, network: NetworkStatus, seed: UInt64) {
    self.policy = policy
    self.network = network
    random = SeededRandom(seed: seed)
  }

  /// When `tick` is next needed.
  var nextWake: WorldInstant? {
    let time = min(timers.firstRank.map { moment.worldTime(of: $0.value) } ?? .infinity, nextDeadline)
    return time.isFinite ? time : nil
  }

  /// Whether some command's timeout or wait is running, which a suspension must not use up.
  var isCountingTime: Bool { unfinishedJobs > 0 && !timers.isEmpty }

  mutating func handle(_ event: Event, at time: Moment) {
    advance(to: time)
    switch event {
    case .submit(let job, let count, let doubt, let parent): submit(job, count, doubt: doubt, parent: parent)
    case .lookedUp(let job, let hasFallback): lookedUp(job, hasFallback: hasFallback)
    case .progressed(let job, let serial, let isPaused): progressed(job, serial: serial, isPaused: isPaused)
    case .moved(let job, let serial, let bytes): moved(job, serial: serial, bytes: bytes)
    case .prerequisiteEnded(let job, let failure): prerequisiteEnded(job, failure)
    case .resolved(let job, let output): if job.phase == .blocked { finish(job, .success(output)) }
    case .attemptEnded(let job, let serial, let result): attemptEnded(job, serial: serial, result)
    case .reconciled(let job, let serial, let finding): reconciled(job, serial: serial, finding)
    case .cancel(let job): stop(job, .cancelled)
    case .cancelAll(let line): for job in line.jobsInOrder where job.spec.role != .refresh { stop(job, .cancelled) }
    case .setPriority(let job, let priority): setPriority(job, priority)
    case .setPaused(let line, let isPaused): reconfigure(line) { $0.isPaused = isPaused }
    case .setLimit(let line, let limit): reconfigure(line) { $0.limit = max(limit, 1) }
    case .setListener(let kind, let listener): setListener(listener, for: kind)
    case .removeListener(let old): for kind in old.kinds where listeners[kind] === old { setListener(nil, for: kind) }
    case .answered(let incident, let question, let answer): answered(incident, question: question, answer)
    case .networkChanged(let status): networkChanged(status)
    case .signInChanged(let account, let snapshot): signInChanged(account, snapshot)
    case .probe: for origin in originsInOrder { hastenProbe(origin) }
    case .tick: break
    }
    settle()
  }

  /// The last check before a hop goes to the transport. After it, a write counts as possibly sent.
  func mayTransmit(_ job: Job, serial: Int, at time: WorldInstant) -> Bool {
    guard job.phase == .running, job.serial == serial, job.ending == nil, !job.isInterrupted else { return false }
    guard time < job.deadline else { return false }
    job.isOnWire = true
    return true
  }

  mutating func nextSerial() -> Int {
    lastSerial += 1
    return lastSerial
  }

  mutating func wake(_ record: Timed, at time: Instant) {
    timers.set(record, time.isFinite ? Rank(value: time, serial: nextSerial()) : nil)
  }

  mutating func emit(_ action: JobAction, for job: Job) {
    if let work = job.work { actions.append(.job(job, work, action)) }
  }

  /// Exponential from 0.1 s, less up to half at random so that clients do not move in step.
  mutating func backoff(after failures: Int, cap: Double? = nil) -> Double {
    let full = min(0.1 * Double(1 << min(max(failures - 1, 0), 30)), cap ?? policy.maxProbeInterval.seconds)
    return max(full, 0.001) * Double.random(in: 0.5...1, using: &random)
  }

  var originsInOrder: [OriginRecord] { origins.values.sorted { $0.serial < $1.serial } }

  private var nextDeadline: WorldInstant { deadlines.firstRank?.value ?? .infinity }

  /// Works through the consequences of an event until there are none. Incidents come last, so that a listener never
  /// hears of a state that the same event has already undone.
  private mutating func settle() {
    while true {
      if nextDeadline <= moment.world, let job = deadlines.first {
        deadlines.set(job, nil)
        stop(job, .deadline)
      } else if let rank = timers.firstRank, rank.value <= now, let record = timers.first {
        timers.set(record, nil)
        fire(record)
      } else if let origin = originsToReview.popLast() {
        review(origin)
      } else if let account = accountsToReview.popLast() {
        review(account)
      } else if let line = linesToPump.popLast() {
        pump(line)
      } else if let incident = incidentsToReview.popLast() {
        review(incident)
      } else {
        return
      }
    }
  }

  private mutating func fire(_ record: Timed) {
    switch record {
    case let job as Job: timerFired(job)
    case let track as Track: timerFired(track)
    case let origin as OriginRecord: timerFired(origin)
    case let incident as IncidentRecord: touch(incident)
    default: break
    }
  }
}
