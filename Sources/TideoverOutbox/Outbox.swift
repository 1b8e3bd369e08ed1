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
  }

  let sender: Sender
  var parts: Sender.Parts { sender.parts }
  package var queue: CommandQueue { parts.queue }
  package var file: URL { parts.store.file }

  /// Opens or creates a store. Entries of kinds that are not listed are kept, unsent.
  public init(
    at file: URL, queue: CommandQueue, kinds: [any DurableCommand.Type],
    configure: (inout Configuration) -> Void = { _ in }
  ) async throws {
    var configuration = Configuration()
    configure(&configuration)
    let kinds = try Dictionary(kinds.map { ($0.kind, $0) }) { first, second in
      guard first != second else { return first }
      throw CommandFailure(.invalidRequest, detail: "\(first) and \(second) are both of the kind \(first.kind).")
    }
    // Every process must find the same folders beside the store, however it names it.
    let store = try await Store(
      file.resolvingSymlinksInPath(), failureHoldsLane: configuration.failureHoldsLane, tracker: queue.recovery.tracker)
    let attachments = Attachments(store: store.file)
    let sender = Sender(
      .init(store: store, attachments: attachments, queue: queue, kinds: kinds, changes: Broadcast()),
      isAutomatic: configuration.sendsAutomatically)
    self.sender = sender
    // With a full disk this fails, and the entries can still be read.
    try? await store.write { [now = queue.recovery.clock.date] table in
      _ = try table.releaseDeadSenders(in: store.senders)
      _ = try table.expire(at: now)
      try attachments.removeOrphans(keeping: table.attachments)
    }
    await sender.start()
  }

  deinit { parts.queue.recovery.tracker.start { [sender] in await sender.close() } }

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
    var added: [Bool] = []
    defer {
      for (index, entry) in entries.enumerated() where added.isEmpty || !added[index] {
        parts.attachments.remove(entry.attachment)
      }
    }
    for item in items { entries.append(try await prepare(item)) }
    added = try await parts.store.write { [entries] in try entries.map($0.insert) }
    sender.storeChanged()
  }

  /// Sends what is pending, and returns when each entry has a result, cannot go now, or was cancelled by a listener.
  ///
  /// Unless the outbox sends automatically, cancelling the task stops the sending. Entries stay pending.
  public func drain() async throws { try await sender.drain() }

  /// Settles an unknown entry on the app's word: it succeeds, or is sent again.
  public func resolve(_ id: String, wasApplied: Bool) async throws {
    try await change(id) { try $0.resolve(id, wasApplied: wasApplied) }
  }

  /// Makes a failed entry pending again, with a new key and no expiry.
  public func retry(_ id: String) async throws {
    try await change(id) { try $0.retry(id, key: RandomID.make()) }
  }

  /// Removes an entry, which nothing else ever does, and returns it as it was. It throws while an attempt is in flight.
  @discardableResult
  public func discard(_ id: String) async throws -> OutboxEntry {
    let (entry, attachment) = try await change(id) { try $0.remove(id) }
    parts.attachments.remove(attachment)
    return entry
  }

  /// Stops sending and closes the store. Releasing the outbox does the same. Writes in flight are left in doubt.
  public func close() async { await sender.close() }

  private func change<Value: Sendable>(
    _ id: String, _ body: @escaping @Sendable (EntryTable) throws -> Value
  ) async throws -> Value {
    let (value, turn) = try await parts.store.write { [senders = parts.store.senders] table in
      _ = try table.releaseDeadSenders(in: senders)
      let turn = try table.turn(of: id)
      return (try body(table), turn)
    }
    await sender.cancelRun(turn)
    sender.storeChanged()
    return value
  }
}
