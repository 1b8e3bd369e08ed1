import Foundation
import Tideover
import TideoverSupport

/// What `TideoverUI` needs in order to show writes before the server has them.
extension Outbox {
  private static let lastJournal: Locked<Int> = Locked(0)

  /// Calls `handler` after each change that a journal may show, by any process, and when the account changes.
  package func observeChanges(_ handler: @escaping @Sendable () -> Void) -> Registration {
    parts.store.changes.observe(handler)
  }

  /// The writes that a read which began at the count `began` does not hold. With nil, those that no read has held yet.
  ///
  /// Only what differs from `earlier` is loaded and decoded. An entry that this version cannot decode is left out.
  package func journal(topics: Set<String>, account: String?, since began: Int?, reusing earlier: Journal?) async throws
    -> Journal
  {
    let known = Dictionary((earlier?.entries ?? []).map { ($0.version.name, $0) }) { first, _ in first }
    let (outline, rows) = try await parts.store.read { [topics = TopicList(topics)] table in
      try table.database.snapshot {
        let since = try began ?? table.countBeforeUnheldWrites()
        let rows = try table.journalVersions(topics: topics, account: account, began: since).map { version in
          (version, known[version.name]?.version == version ? nil : try table.journalContent(of: version.name))
        }
        let serial = Self.lastJournal.withLock { last in
          last += 1
          return last
        }
        return ((serial: serial, count: try table.settlementCount(), since: since), rows)
      }
    }
    var entries: [Journal.Entry] = []
    for (version, content) in rows {
      let entry = if let content { try await decode(content, version) } else { known[version.name] }
      if let entry { entries.append(entry) }
    }
    return Journal(serial: outline.serial, count: outline.count, since: outline.since, entries: entries)
  }

  package func acceptedValue(for key: Data) async throws -> AcceptedValue? {
    try await parts.store.read { table in try table.database.snapshot { try table.values.value(for: key) } }
  }

  /// Stores a value, and in the same commit discards the optimistic entries that it holds.
  package func accept(_ value: AcceptedValue, for key: Data, topics: Set<String>, account: String?) async throws {
    try await commit([]) { [now = parts.clock.date] table in
      try table.values.set(value, for: key, account: account)
      return ((), try table.discardHeld(topics: TopicList(topics), account: account, began: value.began, at: now))
    }
  }

  /// Stores a screen's write, and in the same commit gives up the failed or unknown entries that it takes the place of.
  package func add<C: DurableCommand>(_ command: C, lane: String?, purpose: EntryPurpose, givingUp old: [EntryName])
    async throws -> EntryReference<C.Output>
  {
    let entry = try await parts.prepare(OutboxItem(command, lane: lane).with(purpose), isReferenced: true)
    let name = try await commit([entry]) { [now = parts.clock.date] table in
      var aftermath = try table.giveUp(old, at: now)
      let inserted = try table.insert(entry)
      aftermath += inserted.aftermath
      return (inserted.name, aftermath)
    }
    return EntryReference(name)
  }

  /// Removes those of these entries that are failed or unknown, with all that depends on them and has not left.
  package func giveUp(_ names: [EntryName]) async throws {
    try await change { table, now in ((), try table.giveUp(names, at: now)) }
  }

  private func decode(_ content: EntryTable.JournalContent, _ version: Journal.Entry.Version) async throws
    -> Journal.Entry?
  {
    let needs = Locked(CommandCoding.Needs())
    guard let command = CommandCoding.$needs.withValue(needs, operation: { command(in: content.result) }) else {
      return nil
    }
    var inputs: [EntryName: any Sendable] = [:]
    for name in needs.current.entries {
      guard let input = try await parts.store.read({ try $0.journalContent(of: name) }), input.state == .succeeded,
        let command = self.command(in: input.result)
      else { continue }
      inputs[name] = output(of: command, in: input.result)
    }
    return Journal.Entry(
      version: version, command: command, lane: content.lane, failure: content.failure,
      output: content.state == .succeeded ? output(of: command, in: content.result) : nil, inputs: inputs)
  }

  private func command(in result: StoredResult) -> (any DurableCommand)? {
    parts.kinds[result.kind]?.decoded(from: result.payload, inputs: nil)
  }

  private func output(of command: some DurableCommand, in result: StoredResult) -> (any Sendable)? {
    do { return .some(try result.output(of: command, using: queue.configuration.coder)) } catch { return nil }
  }
}
