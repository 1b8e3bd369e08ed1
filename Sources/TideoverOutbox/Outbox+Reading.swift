import Foundation
import Tideover
import TideoverSupport

extension Outbox {
  /// The entry with this id, whoever it belongs to.
  public func entry(_ id: String) async throws -> OutboxEntry? { try await parts.store.read { try $0.entry(id) } }

  /// The entries in some states, oldest first: the signed-in account's, and those that need no sign-in.
  ///
  /// To read a large outbox a page at a time, pass a `limit`, and the previous page's last entry as `after`.
  public func entries(
    in states: Set<OutboxEntry.State> = [.pending, .succeeded, .failed, .unknown], ofAllAccounts: Bool = false,
    after: OutboxEntry? = nil, limit: Int = .max
  ) async throws -> [OutboxEntry] {
    let owners: EntryTable.Owners = ofAllAccounts ? .all : .account(try await parts.account)
    return try await parts.store.read {
      try $0.entries(in: states, of: owners, after: after?.sequence ?? 0, limit: limit)
    }
  }

  /// The entries in some states, now and after changes, for a "not yet sent" screen. It follows the signed-in account.
  public func updates(in states: Set<OutboxEntry.State>) -> AsyncThrowingStream<[OutboxEntry], any Error> {
    let changes = parts.store.changes.stream(buffering: .bufferingNewest(1), first: { () }, { $0 })
    // Pulled, so that a slow screen costs one query however much has changed.
    return AsyncThrowingStream { [weak self] in
      for await _ in changes { return try await self?.entries(in: states) }
      return nil
    }
  }

  /// Each entry as this process ends a run of it, with a result or still pending, or fails it unsent.
  public var results: AsyncStream<OutboxEntry> { parts.results.stream { $0 } }

  /// Waits until an entry is no longer pending, and returns its output or throws its failure, even after a relaunch.
  ///
  /// The entry stays until it is discarded. Cancelling the task ends only the waiting.
  public func output<C: DurableCommand>(of id: String, as type: C.Type) async throws -> C.Output {
    let waiters = parts.store.waiters
    let ticket = waiters.join(id)
    defer { waiters.leave(ticket) }
    while true {
      let change = waiters.nextChange(ticket)
      if let output = try await finalOutput(of: id, as: type) { return output }
      try await change.valueUnlessCancelled()
    }
  }

  /// Returns nil if the entry has not had its last word.
  private func finalOutput<C: DurableCommand>(of id: String, as type: C.Type) async throws -> C.Output? {
    guard let entry = try await entry(id) else { throw CommandFailure.missing(id) }
    guard let command = entry.command(as: C.self) else { throw CommandFailure.conflict(id, "is not a \(C.kind)") }
    if entry.state == .succeeded {
      return .some(try entry.result.output(of: command, using: queue.configuration.coder))
    }
    // An entry is unknown on disk while it is being reconciled.
    guard entry.state != .pending, try await !sender.isAboutToReconcile(entry) else { return nil }
    var failure = entry.failure ?? CommandFailure(.storage, message: "The entry's failure could not be read.")
    failure.coder = Box(command.options.adapt(queue.configuration.coder))
    throw failure
  }
}

extension Outbox: AccountData {
  package func unsentWrites(of account: String) async throws -> Int {
    try await parts.store.read {
      try $0.database.integer(
        "SELECT count(*) FROM entry WHERE account = ? AND state != 'succeeded' AND kind != ?", .text(account),
        .text(StoredDownload.kind))
    }
  }
}
