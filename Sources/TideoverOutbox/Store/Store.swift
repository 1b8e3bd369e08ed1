import Foundation
import Tideover
import TideoverSQLite
import TideoverSupport

/// Runs changes to the entry table on a queue of its own, in order. All that are waiting share one commit.
///
/// `@unchecked Sendable`: `table` and `witness` are touched only on `queue`.
final class Store: @unchecked Sendable {
  private struct Change {
    /// Makes the change, and returns the call that reports its success. It may be run again after a rollback.
    let apply: @Sendable (EntryTable) throws -> () -> Void
    let fail: @Sendable (CommandFailure) -> Void
  }

  /// Nil for a store in memory.
  let file: URL?
  /// What this outbox's claims and attachments are marked with.
  let senderName: String
  /// Nil for a store in memory, which nobody shares.
  let senders: Presence.Folder?
  let attachments: Attachments
  let waiters: Waiters = Waiters()
  let unrecorded: UnrecordedResults = UnrecordedResults()
  /// Told of every change that a screen may show.
  let changes: Broadcast<Void> = Broadcast()
  /// Told when another process has committed.
  let foreignChanges: Broadcast<Void> = Broadcast()

  private let queue: DispatchQueue = DispatchQueue(label: "tideover.outbox")
  private let waiting: Locked<[Change]> = Locked([])
  private let presence: Locked<Presence?> = Locked(nil)
  private let tracker: WorkTracker
  private var table: EntryTable?
  private var witness: Witness?

  init(_ file: URL?, failureHoldsLane: Bool, coder: Coder, tracker: WorkTracker) async throws {
    self.tracker = tracker
    self.file = file
    senderName = UUID().uuidString
    senders = file.map(Presence.Folder.init)
    witness = file.map(Witness.init)
    let stem = file ?? FileManager.default.temporaryDirectory.appendingPathComponent("outbox-\(senderName)")
    attachments = Attachments(folder: URL(fileURLWithPath: stem.path + "-attachments"), writer: senderName)
    try await onQueue { [self] in try open(failureHoldsLane: failureHoldsLane, coder: coder) }
    // Reading needs no pipe. Whatever does tries again.
    try? announce()
  }

  deinit { if file == nil { try? FileManager.default.removeItem(at: attachments.folder) } }

  /// Lets other processes see that this one is alive. That must come before any claim or attachment.
  func announce() throws {
    guard let senders else { return }
    try presence.withLock { presence in
      guard presence == nil else { return }
      presence = try Presence(senderName, in: senders) { [weak self] in self?.changedElsewhere() }
    }
  }

  func isAlive(_ sender: String) -> Bool { sender == senderName || senders?.isAlive(sender) == true }

  func close() async {
    try? await onQueue { [self] in
      table = nil
      witness = nil
    }
    presence.exchange(nil)
    waiters.wakeAll()
    changes.send(())
  }

  func read<Value: Sendable>(_ body: @escaping @Sendable (EntryTable) throws -> Value) async throws -> Value {
    try await onQueue { [self] in try body(openTable()) }
  }

  /// Returns once the change is on disk.
  func write<Value: Sendable>(_ body: @escaping @Sendable (EntryTable) throws -> Value) async throws -> Value {
    try await withCheckedThrowingContinuation { continuation in write(body) { continuation.resume(with: $0) } }
  }

  func write<Value: Sendable>(
    _ body: @escaping @Sendable (EntryTable) throws -> Value,
    then: @escaping @Sendable (Result<Value, CommandFailure>) -> Void
  ) {
    let piece = tracker.begin()
    @Sendable func report(_ result: Result<Value, CommandFailure>) {
      then(result)
      piece.end()
    }
    let change = Change { table in
      let value = try body(table)
      return { report(.success(value)) }
    } fail: {
      report(.failure($0))
    }
    let isFirst = waiting.withLock { waiting in
      waiting.append(change)
      return waiting.count == 1
    }
    if isFirst { queue.async { self.commit(self.waiting.exchange([])[...]) } }
  }

  /// Empties the write-ahead log, which still holds copies of what has been deleted.
  func emptyLog() async throws { try await read { try $0.database.script("PRAGMA wal_checkpoint(TRUNCATE)") } }

  func failure(_ error: any Error) -> CommandFailure {
    error as? CommandFailure ?? CommandFailure(storeAt: file, error)
  }

  private func open(failureHoldsLane: Bool, coder: Coder) throws {
    let database = try Database(file, format: Schema.format(attachments: attachments), isDurable: true)
    // What is deleted is overwritten, so that erasing an account leaves nothing of it in the file.
    try database.script("PRAGMA secure_delete = ON")
    var table = EntryTable(database: database, failureHoldsLane: failureHoldsLane, coder: Box(coder))
    table.interruption = { [senderName, senders, unrecorded] sender, turn, isMarked in
      if sender == senderName { return unrecorded.doubt(about: turn) }
      return isMarked && senders?.isAlive(sender) != true ? .interruptedLaunch : nil
    }
    if let witness { try database.transaction { try table.checkForRestore(witness) } }
    self.table = table
  }

  /// If a group fails, its halves are tried apart, so that one bad or huge change cannot fail the others.
  private func commit(_ changes: ArraySlice<Change>) {
    do {
      let table = try openTable()
      let before = table.database.totalChanges
      let (reports, latestEnding) = try table.database.transaction {
        try table.database.checkVersion()
        return (try changes.map { try $0.apply(table) }, try table.endings.latest())
      }
      let hasChanged = table.database.totalChanges != before
      if hasChanged {
        witness?.follow(count: latestEnding)
        waiters.wake(by: table.endings)
      }
      for report in reports { report() }
      if hasChanged { senders?.wakeAll(but: senderName) }
    } catch {
      guard changes.count > 1, (error as? DatabaseError)?.cause != .busy else {
        for change in changes { change.fail(failure(error)) }
        return
      }
      commit(changes.prefix(changes.count / 2))
      commit(changes.dropFirst(changes.count / 2))
    }
  }

  private func changedElsewhere() {
    queue.async { [self, piece = tracker.begin()] in
      if let table { waiters.wake(by: table.endings) }
      piece.end()
    }
    changes.send(())
    foreignChanges.send(())
  }

  private func openTable() throws -> EntryTable {
    guard let table else {
      throw CommandFailure(.storage, message: "The outbox \(file?.path ?? "in memory") is closed.")
    }
    return table
  }

  private func onQueue<Value: Sendable>(_ body: @escaping @Sendable () throws -> Value) async throws -> Value {
    do { return try await onBlockingThread(queue, body) } catch { throw failure(error) }
  }
}
