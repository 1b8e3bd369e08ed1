import Foundation
import Tideover
import TideoverSQLite
import TideoverSupport

/// Runs changes to the entry table on a queue of its own, in order. All that are waiting share one commit.
///
/// `@unchecked Sendable`: `table` is touched only on `queue`.
final class Store: @unchecked Sendable {
  private struct Change {
    /// Makes the change, and returns the call that reports its success. It may be run again after a rollback.
    let apply: @Sendable (EntryTable) throws -> () -> Void
    let fail: @Sendable (CommandFailure) -> Void
  }

  let file: URL
  /// What this process's claims are marked with.
  let senderName: String = UUID().uuidString
  let senders: Presence.Folder

  private let queue: DispatchQueue = DispatchQueue(label: "tideover.outbox")
  private let waiting: Locked<[Change]> = Locked([])
  private let tracker: WorkTracker
  private var table: EntryTable?

  init(_ file: URL, failureHoldsLane: Bool, tracker: WorkTracker) async throws {
    self.tracker = tracker
    self.file = file
    senders = Presence.Folder(store: file)
    try await onQueue { [self] in
      let database = try Database(file, format: .outbox, isDurable: true)
      guard try database.rows("PRAGMA quick_check(1)", make: { $0.text(0) }) == ["ok"] else {
        throw DatabaseError(.damaged, "It fails SQLite's integrity check.")
      }
      table = EntryTable(database: database, failureHoldsLane: failureHoldsLane)
    }
  }

  func close() async { try? await onQueue { [self] in table = nil } }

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

  /// If a group fails, its halves are tried apart, so that one bad or huge change cannot fail the others.
  private func commit(_ changes: ArraySlice<Change>) {
    do {
      let table = try openTable()
      let before = table.database.totalChanges
      for report in try table.database.transaction({ try changes.map { try $0.apply(table) } }) { report() }
      if table.database.totalChanges != before { senders.wakeAll(but: senderName) }
    } catch {
      guard changes.count > 1, (error as? DatabaseError)?.cause != .busy else {
        for change in changes { change.fail(failure(error)) }
        return
      }
      commit(changes.prefix(changes.count / 2))
      commit(changes.dropFirst(changes.count / 2))
    }
  }

  private func openTable() throws -> EntryTable {
    guard let table else { throw CommandFailure(.storage, message: "The outbox \(file.path) is closed.") }
    return table
  }

  private func onQueue<Value: Sendable>(_ body: @escaping @Sendable () throws -> Value) async throws -> Value {
    do { return try await onBlockingThread(queue, body) } catch { throw failure(error) }
  }

  func failure(_ error: any Error) -> CommandFailure {
    if let failure = error as? CommandFailure { return failure }
    let problem =
      switch (error as? DatabaseError)?.cause {
      case .full: "cannot be written, because the disk is full"
      case .readOnly: "cannot be opened for writing"
      case .damaged: "is damaged, and is left as it is"
      case .busy: "is locked by another process"
      case .foreign: "is not an outbox, and is left as it is"
      case .newerFormat: "was written by a newer version, and is left as it is"
      case .other, nil: "cannot be used"
      }
    let detail = (error as? DatabaseError)?.detail ?? "\(error)"
    return CommandFailure(.storage, message: "\(file.path) \(problem).", detail: detail, underlying: error)
  }
}
