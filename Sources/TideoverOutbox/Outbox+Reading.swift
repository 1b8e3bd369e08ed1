import Foundation
import Tideover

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
    let owners: EntryTable.Owners =
      ofAllAccounts ? .all : .account(try await parts.queue.configuration.authenticator?.account)
    return try await parts.store.read {
      try $0.entries(in: states, of: owners, after: after?.sequence ?? 0, limit: limit)
    }
  }

  /// The entries in some states, now and after changes, for a "not yet sent" screen.
  public func updates(in states: Set<OutboxEntry.State>) -> AsyncThrowingStream<[OutboxEntry], any Error> {
    let changes = changeSignals()
    // Pulled, so that a slow screen costs one query however much has changed.
    return AsyncThrowingStream { [weak self] in
      for await _ in changes { return try await self?.entries(in: states) }
      return nil
    }
  }

  /// Each entry as this process ends a run of it: with a result, as expired, or still pending.
  public var results: AsyncStream<OutboxEntry> { parts.changes.stream { $0 } }

  /// Waits until an entry is no longer pending, and returns its output or throws its failure, even after a relaunch.
  ///
  /// The entry stays until it is discarded. Cancelling the task ends only the waiting.
  public func output<C: DurableCommand>(of id: String, as type: C.Type) async throws -> C.Output {
    for await _ in changeSignals() {
      guard let entry = try await entry(id) else { throw CommandFailure.conflict(id, "is not in the outbox") }
      guard let command = entry.command(as: C.self) else { throw CommandFailure.conflict(id, "is not a \(C.kind)") }
      if entry.state == .succeeded { return try output(of: entry, command) }
      // An entry is unknown on disk while it is being reconciled, but that is not its last word.
      guard entry.state != .pending, try await !sender.isAboutToReconcile(entry) else { continue }
      throw entry.failure ?? CommandFailure(.storage, message: "The entry's failure could not be read.")
    }
    throw CancellationError()
  }

  private func output<C: DurableCommand>(of entry: OutboxEntry, _ command: C) throws -> C.Output {
    if let json = entry.output, let type = C.Output.self as? any Decodable.Type,
      let output = try? JSONDecoder().decode(type, from: json) as? C.Output
    {
      return output
    }
    var coder = parts.queue.configuration.coder
    if !command.options.usesEnvelope { coder.envelope = nil }
    do { return try command.decode(entry.response ?? HTTPResponse(status: 204), using: coder) } catch {
      throw CommandFailure.outputLost
    }
  }

  /// One signal at once, and one after any number of changes.
  private func changeSignals() -> AsyncStream<Void> {
    parts.changes.stream(buffering: .bufferingNewest(1), first: { () }, { _ in () })
  }
}
