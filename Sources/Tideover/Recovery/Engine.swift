import TideoverSupport

/// The shell around the scheduler: its lock, its one timer, and the carrying out of its actions.
final class Engine: Sendable {
  private struct State {
    var scheduler: Scheduler
    /// Whether some thread is carrying out actions. Only one does at a time, so they take effect in order.
    var isDraining: Bool = false
    /// Whether a drainer has left, and nobody has taken its place yet.
    var isHandedOver: Bool = false
    var alarmTime: WorldInstant = .infinity
    /// When an alarm is next needed.
    var nextWake: WorldInstant = .infinity
    var suspensions: SuspensionDetector = SuspensionDetector()
    var eventCount: Int = 0
    var isWriting: Bool = false
    /// An empty array with room in it, for the drainer to trade for the scheduler's.
    var spare: [Scheduler.Action] = []
    var accounts: [ObjectIdentifier: WeakAccount] = [:]
  }

  private struct WeakAccount {
    weak var record: AccountRecord?
  }

  /// A thread that has carried out this many batches in a row is being kept busy by others.
  private static let maxBatchesInARow: Int = 16

  let clock: any RecoveryClock
  let transports: TransportList
  let incidentEvents: Broadcast<IncidentEvent> = Broadcast()
  let failureListener: Locked<Box<@Sendable (CommandFailure) async -> Void>?> = Locked(nil)
  /// 1 while any write is in flight, and otherwise 0.
  let writing: LiveCount = LiveCount(0)

  private let usesSystemClock: Bool
  private let reportingClock: (any SuspensionReportingClock)?
  private let state: Locked<State>
  private let alarm: Locked<Registration?> = Locked(nil)
  private let networkWatch: Locked<Registration?> = Locked(nil)
  private let resumptionWatch: Locked<Registration?> = Locked(nil)
  private let listenerTasks: Locked<[ObjectIdentifier: Task<Void, Never>]> = Locked([:])

  init(_ configuration: RecoveryCenter.Configuration, connectivity: any Connectivity) {
    clock = configuration.clock
    usesSystemClock = clock is SystemClock
    reportingClock = clock as? any SuspensionReportingClock
    let isStatusKnown = (connectivity as? SystemConnectivity)?.hasReported ?? true
    let status = connectivity.status
    transports = TransportList(status: isStatusKnown ? status : nil)
    state = Locked(State(scheduler: Scheduler(policy: configuration.policy, network: status, seed: configuration.seed)))
    resumptionWatch.exchange(reportingClock?.observeResumptions { [weak self] in self?.send(.tick) })
    networkWatch.exchange(connectivity.observe { [weak self] in self?.networkChanged(to: $0) })
    if case let latest = connectivity.status, latest != status { networkChanged(to: latest) }
  }

  /// Applies an event before returning. Its actions follow at once, here or on another thread that is draining.
  func send(_ event: Scheduler.Event) { send(event, alarmTime: nil) }

  /// Reads the scheduler's records under its lock.
  func read<Value>(_ body: (Scheduler) -> Value) -> Value { state.withLock { body($0.scheduler) } }

  /// Whether an attempt may put a request on the wire now. The clock is read afresh, since the device may have slept.
  func mayTransmit(_ job: Job, serial: Int) -> Bool {
    let time = readClock().world
    return read { $0.mayTransmit(job, serial: serial, at: time) }
  }

  var workInProgress: (events: Int, attempts: Int, isBusy: Bool) {
    state.withLock { state in
      let usesStore = state.accounts.values.contains {
        $0.record?.snapshot.phase == .busy && $0.record?.refreshTrack == nil
      }
      let hasActions = state.isDraining || state.isHandedOver
      return (state.eventCount, state.scheduler.running.elements.count, hasActions || usesStore)
    }
  }

  /// The one record for an authenticator, which all this center's queues share.
  func account(for authenticator: Authenticator) -> AccountRecord {
    let fresh = AccountRecord(authenticator.snapshot) { authenticator.receive($0) }
    fresh.registration = authenticator.observe { [weak self, weak fresh] snapshot in
      if let fresh { self?.send(.signInChanged(fresh, snapshot)) }
    }
    let record = state.withLock { state in
      if let existing = state.accounts[ObjectIdentifier(authenticator)]?.record { return existing }
      state.accounts = state.accounts.filter { $0.value.record != nil }
      state.accounts[ObjectIdentifier(authenticator)] = WeakAccount(record: fresh)
      return fresh
    }
    send(.signInChanged(record, authenticator.snapshot))
    return record
  }

  /// Transports hear first, so that the probes which the change sets off do not go out on dead connections.
  private func networkChanged(to status: NetworkStatus) {
    transports.networkChanged(to: status)
    send(.networkChanged(status))
  }

  private func readClock() -> Moment {
    if usesSystemClock { return Moment(world: SystemClock.seconds) }
    guard let reading = reportingClock?.reading else { return Moment(world: clock.now.seconds) }
    return Moment(world: reading.now.seconds, suspended: reading.suspended.seconds)
  }

  /// An app's own clock may jump and ring its alarms late, as a test's does, so only the system's is watched.
  private func handle(_ event: Scheduler.Event, at reading: Moment, _ state: inout State) {
    state.scheduler.handle(event, at: usesSystemClock ? state.suspensions.observe(reading.world) : reading)
    state.nextWake = state.suspensions.plan(
      wake: state.scheduler.nextWake ?? .infinity, isWatching: usesSystemClock && state.scheduler.isCountingTime)
  }

  private func send(_ event: Scheduler.Event, alarmTime: WorldInstant?) {
    var reading = readClock()
    reading.world = max(reading.world, alarmTime ?? 0)
    var batch: [Scheduler.Action] = []
    var wake: WorldInstant?
    var drains = state.withLock { state in
      if alarmTime == state.alarmTime { state.alarmTime = .infinity }
      state.eventCount += 1
      handle(event, at: reading, &state)
      if state.isWriting != (state.scheduler.runningWrites > 0) {
        state.isWriting.toggle()
        state.scheduler.actions.append(.count(writing, state.isWriting ? 1 : 0))
      }
      guard !state.isDraining else { return false }
      swap(&batch, &state.spare)
      return Self.takeWork(from: &state, &batch, &wake)
    }
    var batches = 0
    while drains {
      if let time = wake {
        let next = clock.schedule(at: Duration(clampingSeconds: time)) { [weak self] in
          self?.send(.tick, alarmTime: time)
        }
        alarm.exchange(next)
      }
      for action in batch { perform(action) }
      batch.removeAll(keepingCapacity: true)
      batches += 1
      guard batches < Self.maxBatchesInARow else { return handOver() }
      drains = state.withLock { Self.takeWork(from: &$0, &batch, &wake) }
    }
  }

  /// Lets this thread go, which may be the main one. Whoever sends the next event drains, and a task makes sure of one.
  private func handOver() {
    state.withLock { ($0.isDraining, $0.isHandedOver) = (false, true) }
    Task.detached { self.send(.tick) }
  }

  /// An alarm that is no longer needed is left to ring once, which is cheaper than moving it for every command.
  private static func takeWork(from state: inout State, _ batch: inout [Scheduler.Action], _ wake: inout WorldInstant?)
    -> Bool
  {
    state.isHandedOver = false
    swap(&batch, &state.scheduler.actions)
    wake = state.nextWake < state.alarmTime ? state.nextWake : nil
    state.alarmTime = wake ?? state.alarmTime
    state.isDraining = !batch.isEmpty || wake != nil
    if !state.isDraining, batch.capacity < 1024 { swap(&batch, &state.spare) }
    return state.isDraining
  }

  private func perform(_ action: Scheduler.Action) {
    switch action {
    case .job(let job, let work, let action):
      work.perform(action, for: job)
    case .ask(let record, let question, let listener, var incident, let subject):
      incident.command = subject?.subject
      if incident.round == 1 {
        incidentEvents.send(IncidentEvent(kind: incident.kind, origin: incident.origin, isOpen: true))
      }
      let task = Task { [incident] in send(.answered(record, question: question, await listener.answer(incident))) }
      listenerTasks.withLock { $0[ObjectIdentifier(record)] = task }
    case .count(let count, let value):
      count.set(value)
    case .close(let record, let count, let event):
      count.set(0)
      count.end()
      listenerTasks.withLock { $0.removeValue(forKey: ObjectIdentifier(record)) }?.cancel()
      incidentEvents.send(event)
    case .report(let account, let report):
      account.report(report)
    }
  }
}

extension RecoveryListener {
  fileprivate func answer(_ incident: Incident) async -> Incident.Answer {
    do {
      return try await handler(incident)
    } catch let failure as CommandFailure where incident.kind == .auth {
      return failure.rejectsCredentials || failure.kind == .signInRequired ? .retry : .cancel
    } catch {
      return .cancel
    }
  }
}

extension Authenticator {
  fileprivate func receive(_ report: AccountRecord.Report) { update { $0.receive(report) } }
}

extension SignInState {
  mutating func receive(_ report: AccountRecord.Report) -> Effect? {
    switch report {
    case .needed: return credentialsNeeded()
    case .userRetried: return userRetried()
    case .accepted(let generation): accepted(generation: generation)
    case .loginAbandoned: loginAbandoned()
    }
    return nil
  }
}
