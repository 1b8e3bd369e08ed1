import Foundation
import Tideover
import TideoverSupport

/// Feeds the store's entries to the queue, a window at a time, and records what becomes of each.
actor Sender {
  /// What the sender works with.
  struct Parts: Sendable {
    let store: Store
    let attachments: Attachments
    let queue: CommandQueue
    let kinds: [String: any DurableCommand.Type]
    /// Told of every change, with the entry if this process has just ended a run of it.
    let changes: Broadcast<OutboxEntry?>
  }

  /// The most entries that are in memory at once.
  private static let window: Int = 512
  private static let restTime: Duration = .seconds(20)

  nonisolated let parts: Parts

  private let isAutomatic: Bool
  private nonisolated let isDraining: Locked<Bool> = Locked(false)
  private var presence: Presence?
  private var registrations: [Registration] = []
  private var alarms: [String: Registration] = [:]
  private var runs: [Claim.Turn: AnyCommandHandle?] = [:]
  /// Results that the store could not take yet.
  private var unrecorded: [(Claim.Turn, Settlement)] = []
  private var drains: [Int: Promise<Void>] = [:]
  private var lastDrain: Int = 0
  private var isFilling: Bool = false
  private var needsFill: Bool = false
  private var wakesResting: Bool = false
  private var hasBacklog: Bool = false
  private var isClosed: Bool = false
  /// A listener has cancelled, so no more entries start until something changes.
  private var isHalted: Bool = false
  /// Entries from before a listener's Cancel run as implicit commands, so that the same prompt does not come back.
  private var quietThrough: Date?

  init(_ parts: Parts, isAutomatic: Bool) {
    self.parts = parts
    self.isAutomatic = isAutomatic
  }

  func start() {
    let recovery = parts.queue.recovery
    registrations = [recovery.connectivity.observe { [weak self] _ in self?.perform { $0.wake() } }]
    let watch = parts.queue.configuration.authenticator?.observeCredentials { [weak self] in self?.perform { $0.wake() }
    }
    registrations += [watch].compactMap { $0 }
    fill()
  }

  /// Acts on a change that the app has made.
  nonisolated func storeChanged() {
    parts.changes.send(nil)
    if isAutomatic || isDraining.current { perform { $0.resume() } }
  }

  /// Ends the run of an entry that the app has resolved or discarded.
  func cancelRun(_ turn: Claim.Turn) { runs[turn]??.cancel() }

  /// Whether an unknown entry is having, or is about to have, a run in which it may still be settled.
  func isAboutToReconcile(_ entry: OutboxEntry) async throws -> Bool {
    guard entry.state == .unknown, isSending else { return false }
    let account = try? await parts.queue.configuration.authenticator?.account
    guard entry.account == nil || entry.account == account else { return false }
    return try await parts.store.read { try !$0.hasRested(entry.id) }
  }

  func drain() async throws {
    lastDrain += 1
    let id = lastDrain
    let promise = Promise<Void>()
    drains[id] = promise
    isDraining.exchange(true)
    quietThrough = nil
    wake()
    _ = try? await promise.valueUnlessCancelled()
    drains[id] = nil
    isDraining.exchange(!drains.isEmpty)
    if !isSending { await stopRuns() }
    try await promise.value
  }

  func close() async {
    isClosed = true
    registrations = []
    alarms = [:]
    await stopRuns()
    let results = unrecorded
    try? await parts.store.write { [name, now] table in
      for (turn, settlement) in results { _ = try table.settle(turn, settlement, at: now) }
      try table.release(name)
    }
    await parts.store.close()
    presence = nil
    parts.changes.send(nil)
    for drain in drains.values { drain.resolve(.failure(CancellationError())) }
  }

  private nonisolated var name: String { parts.store.senderName }
  private nonisolated var senders: Presence.Folder { parts.store.senders }
  private var isSending: Bool { !isClosed && (isAutomatic || !drains.isEmpty) }
  private nonisolated var now: Date { parts.queue.recovery.clock.date }

  private func resume() {
    isHalted = false
    fill()
  }

  /// Gives resting entries another run.
  private func wake() {
    wakesResting = true
    resume()
  }

  private func stopRuns() async {
    while !isSending, !runs.isEmpty || isFilling {
      for handle in runs.values { handle?.cancel() }
      try? await Task.detached { try await Task.sleep(for: .milliseconds(2)) }.value
    }
  }

  private func fill() {
    needsFill = true
    guard !isFilling, isSending else { return }
    isFilling = true
    perform { await $0.fillWhileNeeded() }
  }

  private func fillWhileNeeded() async {
    while needsFill, isSending {
      needsFill = false
      do { try await fillOnce() } catch { storeFailed(error) }
    }
    isFilling = false
  }

  private func fillOnce() async throws {
    if presence == nil {
      presence = try Presence(name, in: senders) { [weak self] in
        self?.parts.changes.send(nil)
        self?.perform { $0.fill() }
      }
    }
    // A locked Keychain holds back only the entries that need it.
    let account = try? await parts.queue.configuration.authenticator?.account
    let room = isHalted ? 0 : Self.window - runs.count
    let wakes = wakesResting
    let results = unrecorded
    wakesResting = false
    unrecorded = []
    let kinds = Array(parts.kinds.keys)
    let outcome = await Result { [parts, name, senders, now] in
      try await parts.store.write { table in
        let recorded = try results.filter { try table.settle($0, $1, at: now) }.map(\.0.id)
        if wakes { try table.wakeResting(of: name) }
        let others = try table.releaseDeadSenders(in: senders).filter { $0 != name }
        let ended = try (recorded + table.expire(at: now)).compactMap(table.entry)
        let claims = try table.claim(room, for: name, account: account, kinds: kinds)
        return (claims, ended, try others.contains(where: table.isSending), try table.nextExpiry(after: now))
      }
    }
    if case .failure = outcome {
      wakesResting = wakesResting || wakes
      unrecorded = results + unrecorded
    }
    let (claims, ended, othersAreSending, nextExpiry) = try outcome.get()

    for entry in ended { parts.changes.send(entry) }
    hasBacklog = claims.count == room
    for claim in claims { run(claim) }
    if let nextExpiry {
      setAlarm("expiry", after: Duration(clampingSeconds: nextExpiry.timeIntervalSince(now) + 0.001)) { $0.fill() }
    }
    // A sender that dies says nothing.
    if othersAreSending { setAlarm("others", after: .seconds(1)) { $0.fill() } }
    if runs.isEmpty, !needsFill, !othersAreSending || isHalted {
      for drain in drains.values { drain.resolve(.success(())) }
    }
  }

  private func run(_ claim: Claim) {
    let isQuiet = quietThrough.map { claim.entry.created <= $0 } ?? false
    runs[claim.turn] = .some(
      parts.submit(claim, isQuiet: isQuiet) { [self] settlement in
        parts.store.write { [now] table in
          try table.settle(claim.turn, settlement, at: now) ? table.entry(claim.turn.id) : nil
        } then: { result in
          self.perform { $0.runEnded(claim, settlement, result) }
        }
      })
  }

  private func runEnded(_ claim: Claim, _ settlement: Settlement, _ result: Result<OutboxEntry?, CommandFailure>) {
    runs[claim.turn] = nil
    switch result {
    case .success(let entry):
      let isOldNews = claim.isUnknown && entry?.state == .unknown && settlement.failure?.attempts ?? 0 == 0
      parts.changes.send(isOldNews ? nil : entry)
    case .failure(let failure):
      unrecorded.append((claim.turn, settlement))
      return storeFailed(failure)
    }
    if settlement.state == .pending {
      if let failure = settlement.failure, failure.wasShown, !failure.isPastDeadline {
        isHalted = true
        quietThrough = now
      }
      rest()
    } else if settlement.state == .succeeded {
      quietThrough = nil
    }
    let freesMore = claim.entry.lane != nil || claim.entry.expires != nil
    if runs.isEmpty || freesMore || (hasBacklog && runs.count <= Self.window / 2) { fill() }
  }

  private func storeFailed(_ error: any Error) {
    for drain in drains.values { drain.resolve(.failure(parts.store.failure(error))) }
    rest()
  }

  private func rest() {
    guard isAutomatic, alarms["rest"] == nil else { return }
    setAlarm("rest", after: Self.restTime) { sender in
      sender.alarms["rest"] = nil
      sender.wake()
    }
  }

  private func setAlarm(_ purpose: String, after delay: Duration, _ ring: @escaping @Sendable (isolated Sender) -> Void)
  {
    guard !isClosed else { return }
    let clock = parts.queue.recovery.clock
    alarms[purpose] = clock.schedule(at: clock.now + delay) { [weak self] in self?.perform(ring) }
  }

  /// Runs `body` on this actor soon, as work that a test's harness waits for.
  private nonisolated func perform(_ body: @escaping @Sendable (isolated Sender) async -> Void) {
    parts.queue.recovery.tracker.start { await body(self) }
  }
}

extension EntryTable {
  /// Returns the senders that are still alive.
  func releaseDeadSenders(in folder: Presence.Folder) throws -> [String] {
    try senders().filter { sender in
      if folder.isAlive(sender) { return true }
      try release(sender)
      return false
    }
  }
}
