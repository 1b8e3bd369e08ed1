import Foundation
import Tideover
import TideoverSupport

/// Writes that survive the app being killed. They go through an ordinary queue, and wait out an outage of any length.
///
/// ```swift
/// let outbox = try await Outbox(at: file, queue: queue, kinds: [Transfer.self])
/// let id = try await outbox.enqueue(Transfer(amount: 500), lane: "account1")
/// let receipt = try await outbox.output(of: id, as: Transfer.self)
/// try await outbox.discard(id)
/// ```
///
/// Every method throws `CommandFailure`. Several processes may use one store at once.
public final class Outbox: Sendable {
  /// How an outbox behaves.
  public struct Configuration: Sendable {
    /// Whether entries are sent as soon as they can be. If not, they are sent only during ``Outbox/drain()``.
    public var sendsAutomatically: Bool = true
    /// Whether a failed entry holds its lane until it is retried or discarded.
    public var failureHoldsLane: Bool = false
    /// How long an entry is kept after it has succeeded or failed. By default it stays until it is discarded.
    public var finishedEntryLifetime: Duration?
    /// How many entries that have succeeded or failed are kept, newest first. By default all are.
    public var maxFinishedEntries: Int?
    /// What carries the entries whose options say `continuesInBackground`. Nothing else may use the same session.
    public var backgroundSession: BackgroundSession?

    /// Gives a stored command what could not be stored with it.
    var equip: @Sendable (any DurableCommand) -> any DurableCommand = { $0 }
  }

  let parts: OutboxParts
  let sender: Sender
  /// The end of the latest replacement, which the next one waits for.
  let lastReplacement: Locked<Promise<Void>?> = Locked(nil)

  private let housekeeper: Housekeeper
  private let accountChanges: Registration?

  package var queue: CommandQueue { parts.queue }
  /// Nil for an outbox in memory.
  package var file: URL? { parts.store.file }

  /// Opens or creates a store. Entries of kinds that are not listed are kept, unsent.
  public convenience init(
    at file: URL, queue: CommandQueue, kinds: [any DurableCommand.Type],
    configure: (inout Configuration) -> Void = { _ in }
  ) async throws {
    // Every process must find the same folders beside the store, however it names it.
    try await self.init(file: file.resolvingSymlinksInPath(), queue: queue, kinds: kinds, configure: configure)
  }

  /// Makes an outbox for a preview or a test. It behaves like any other, and its entries end with it.
  public static func inMemory(
    queue: CommandQueue, kinds: [any DurableCommand.Type], configure: (inout Configuration) -> Void = { _ in }
  ) async throws -> Outbox {
    try await Outbox(file: nil, queue: queue, kinds: kinds, configure: configure)
  }

  private init(
    file: URL?, queue: CommandQueue, kinds: [any DurableCommand.Type], configure: (inout Configuration) -> Void
  ) async throws {
    var configuration = Configuration()
    configure(&configuration)
    let kinds = try Dictionary(kinds.map { ($0.kind, $0) }) { first, second in
      guard first != second else { return first }
      throw CommandFailure(.invalidRequest, detail: "\(first) and \(second) are both of the kind \(first.kind).")
    }
    let store = try await Store(
      file, failureHoldsLane: configuration.failureHoldsLane, coder: queue.configuration.coder,
      recovery: queue.recovery)
    var carrier: Carrier?
    if let session = configuration.backgroundSession {
      carrier = try await Carrier(session, store: store, queue: queue)
    }
    parts = OutboxParts(
      store: store, queue: queue, kinds: kinds, backgroundSession: configuration.backgroundSession, carrier: carrier,
      progress: carrier?.ledger.progress ?? ProgressBoard(), equip: configuration.equip)
    sender = Sender(parts, isAutomatic: configuration.sendsAutomatically)
    housekeeper = Housekeeper(parts, configuration)
    accountChanges = queue.configuration.authenticator?.observeAccount { _, _ in
      store.changes.send(())
      store.waiters.wakeAll()
    }
    queue.configuration.authenticator?.register(self)
    await housekeeper.start()
    await sender.start()
  }

  deinit { parts.tracker.start { [sender] in await sender.close() } }

  /// Stores a command, and returns its id once it is on disk. See ``OutboxItem`` for the parameters.
  @discardableResult
  public func enqueue(
    _ command: some DurableCommand, id: String? = nil, lane: String? = nil,
    expiresAfter lifetime: Duration? = nil
  ) async throws -> String {
    let item = OutboxItem(command, id: id, lane: lane, expiresAfter: lifetime)
    try await enqueue([item])
    return item.id
  }

  /// Stores all of the items, or none.
  public func enqueue(_ items: [OutboxItem]) async throws {
    var entries: [NewEntry] = []
    do {
      for item in items { entries.append(try await parts.prepare(item, isReferenced: false)) }
    } catch {
      parts.store.attachments.remove(entries.flatMap(\.attachments).map(\.name))
      throw error
    }
    try await commit(entries) { [entries] table in
      var aftermath = Aftermath()
      for entry in entries { aftermath += try table.insert(entry).aftermath }
      return ((), aftermath)
    }
  }

  /// Stores a command as ``enqueue(_:id:lane:expiresAfter:)`` does, and returns a reference for later commands to hold.
  ///
  /// The reference works after a relaunch, and for 30 days after the entry has succeeded and been discarded.
  @discardableResult
  public func add<C: DurableCommand>(
    _ command: C, id: String? = nil, lane: String? = nil, expiresAfter lifetime: Duration? = nil
  ) async throws -> EntryReference<C.Output> {
    let item = OutboxItem(command, id: id, lane: lane, expiresAfter: lifetime)
    let entry = try await parts.prepare(item, isReferenced: true)
    return EntryReference(try await commit([entry]) { try $0.insert(entry) })
  }

  /// Sends what is pending, and returns when each entry has a result, cannot go now, or was cancelled by a listener.
  ///
  /// Unless the outbox sends automatically, cancelling the task stops the sending. Entries stay pending. If the store
  /// cannot be written, the failure's `isWriteInDoubt` says whether a write may have landed unrecorded.
  public func drain() async throws {
    try await sender.drain()
    await housekeeper.applyLimits()
  }

  /// Settles an unknown entry on the app's word: it succeeds, or is sent again.
  public func resolve(_ id: String, wasApplied: Bool) async throws {
    let topics = try await change { table, now in
      (try table.topics(of: id), try table.resolve(id, wasApplied: wasApplied, at: now))
    }
    if wasApplied { queue.invalidate(topics) }
  }

  /// Settles an unknown entry as applied, with the output that its dependants need.
  public func resolve<Output: Codable>(_ entry: EntryReference<Output>, output: Output) async throws {
    let json: Data
    do { json = try JSONEncoder().encode(output) } catch { throw CommandFailure(.invalidRequest, wrapping: error) }
    let topics = try await change { table, now in
      guard try table.place(of: entry.id)?.name == entry.name else { throw CommandFailure.missing(entry.id) }
      return (try table.topics(of: entry.id), try table.resolve(entry.id, wasApplied: true, output: json, at: now))
    }
    queue.invalidate(topics)
  }

  /// Makes a failed entry pending again, with a new key and no expiry. So are the dependants that failed because of it.
  public func retry(_ id: String) async throws {
    try await change { table, _ in (try table.retry(id, key: RandomID.make()), Aftermath()) }
  }

  /// Removes an entry, and returns it as it was. It throws while an attempt is in flight.
  ///
  /// One that the system is carrying in the background is cancelled instead, and may still land.
  /// Unless the entry had succeeded, its dependants fail. To remove them too, use ``withdraw(_:)``.
  @discardableResult
  public func discard(_ id: String) async throws -> OutboxEntry {
    try await discard(
      id, evenInFlight: await parts.carrier?.ledger.tasks(of: [id]).isEmpty == false)
  }

  func discard(_ id: String, evenInFlight: Bool) async throws -> OutboxEntry {
    try await change { table, now in try table.discard(id, evenInFlight: evenInFlight, at: now) }
  }

  /// Removes an entry together with all that depends on it, and returns them as they were, the entry first.
  ///
  /// It throws, and removes nothing, if the entry has been applied, may have been, or is being sent right now.
  @discardableResult
  public func withdraw(_ id: String) async throws -> [OutboxEntry] {
    try await change { table, _ in try table.withdraw(id) }
  }

  /// Removes every entry, attachment and stored value of an account, sent or not, as when its user leaves the device for good.
  ///
  /// Attempts in flight are cancelled, and may still land.
  public func erase(account: String) async throws {
    try await change { table, _ in ((), try table.erase(account: account)) }
    try await parts.store.emptyLog()
  }

  /// Stops sending and closes the store. Releasing the outbox does the same. Writes in flight are left in doubt.
  public func close() async {
    queue.configuration.authenticator?.unregister(self)
    housekeeper.stop()
    await sender.close()
  }

  /// Makes one change, and does what follows from it. If it fails, the attachments of `entries` are removed.
  func commit<Value: Sendable>(
    _ entries: [NewEntry], _ body: @escaping @Sendable (EntryTable) throws -> (Value, Aftermath)
  ) async throws -> Value {
    do {
      let (value, aftermath, results) = try await parts.store.write { [parts] table in
        let (value, aftermath) = try body(table)
        return (value, aftermath, try parts.results(for: aftermath.ended, in: table))
      }
      parts.publish(aftermath, results: results)
      sender.storeChanged(lostTurns: aftermath.lostTurns)
      return value
    } catch {
      parts.store.attachments.remove(entries.flatMap(\.attachments).map(\.name))
      throw error
    }
  }

  /// Changes stored entries. What a dead process was sending is first seen for what it is.
  func change<Value: Sendable>(
    _ body: @escaping @Sendable (EntryTable, Date) throws -> (Value, Aftermath)
  ) async throws -> Value {
    try await commit([]) { [store = parts.store, now = parts.clock.date] table in
      try table.releaseDeadSenders(of: store)
      return try body(table, now)
    }
  }
}
