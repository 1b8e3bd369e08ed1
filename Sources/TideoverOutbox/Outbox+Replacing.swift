import Foundation
import Tideover
import TideoverSupport

extension Outbox {
  /// How often a replacement starts again because another process has changed the entry, before it follows instead.
  private static let maxTries: Int = 20

  /// Replaces an entry that has certainly never been sent. If it may have left, `command` follows it as a new entry.
  ///
  /// A replaced entry keeps its id, its place in its lane and its dependants. `command` also follows if it holds a
  /// reference to that entry, or to an unfinished later one.
  ///
  /// - Parameters:
  ///   - id: An entry of the same kind.
  ///   - command: What to send.
  ///   - lifetime: How long it is worth sending from now, whatever the old entry's was.
  ///   - merge: Given the unsent command, it returns what to send in place of both. It may be called more than once.
  /// - Returns: A reference to the entry that now carries the change. Its id tells which happened.
  @discardableResult
  public func replace<C: DurableCommand>(
    _ id: String, with command: C, expiresAfter lifetime: Duration? = nil,
    merging merge: (@Sendable (_ unsent: C) throws -> C)? = nil
  ) async throws -> EntryReference<C.Output> {
    try await replace(id, with: command, lifetime: lifetime, purpose: .plain, merge: merge)
  }

  package func replace<C: DurableCommand>(
    _ id: String, with command: C, lifetime: Duration?, purpose: EntryPurpose, merge: (@Sendable (C) throws -> C)?
  ) async throws -> EntryReference<C.Output> {
    try await replace(with: command, lane: nil, lifetime: lifetime, purpose: purpose, merge: merge) { table, account in
      guard let draft = try table.draft(id) else { throw CommandFailure.missing(id) }
      guard draft.kind == C.kind else { throw CommandFailure.conflict(id, "is not a \(C.kind)") }
      guard draft.account == nil || draft.account == account else {
        throw CommandFailure.conflict(id, "belongs to another account")
      }
      return draft
    }
  }

  /// Replaces the newest entry of the same kind that waits in a lane, or else adds `command` to the lane.
  ///
  /// ```swift
  /// try await outbox.replaceLatest(in: "draft 7", with: SaveDraft(text: text))  // On every keystroke.
  /// ```
  ///
  /// The rules and the other parameters are those of ``replace(_:with:expiresAfter:merging:)``.
  @discardableResult
  public func replaceLatest<C: DurableCommand>(
    in lane: String, with command: C, expiresAfter lifetime: Duration? = nil,
    merging merge: (@Sendable (_ unsent: C) throws -> C)? = nil
  ) async throws -> EntryReference<C.Output> {
    try await replace(with: command, lane: lane, lifetime: lifetime, purpose: .plain, merge: merge) { table, account in
      try table.latestDraft(kind: C.kind, lane: lane, account: account)
    }
  }

  /// The app's code runs outside the transaction, so the entry is checked again inside it.
  private func replace<C: DurableCommand>(
    with command: C, lane: String?, lifetime: Duration?, purpose: EntryPurpose, merge: (@Sendable (C) throws -> C)?,
    find: @escaping @Sendable (EntryTable, _ account: String?) throws -> EntryTable.Draft?
  ) async throws -> EntryReference<C.Output> {
    // One at a time and in order, so that the last of many quick calls wins, and each merges with the one before.
    let done = Promise<Void>()
    defer { done.succeed(()) }
    try await lastReplacement.exchange(done)?.value

    let account = try await parts.account
    var draft: EntryTable.Draft?
    for _ in 0..<Self.maxTries {
      draft = try await parts.store.read { try find($0, account) }
      guard let draft, draft.isUnsent, let merged = try merged(command, into: draft, by: merge) else { break }
      let entry = try await parts.prepare(OutboxItem(merged, expiresAfter: lifetime).with(purpose), isReferenced: true)
      let outcome = try await commit([entry]) { table in
        let outcome = try table.replace(draft, with: entry)
        if case .done(let aftermath) = outcome { return (outcome, aftermath) }
        return (outcome, Aftermath(freedFiles: entry.attachments.map(\.name)))
      }
      if case .done = outcome { return EntryReference(draft.name) }
      if case .mustFollow = outcome { break }
    }
    let entry = try await parts.prepare(
      OutboxItem(command, lane: lane, expiresAfter: lifetime).with(purpose), isReferenced: true)
    let name = try await commit([entry]) { [draft] table in
      try draft.map { try table.insert(entry, after: $0) } ?? table.insert(entry)
    }
    return EntryReference(name)
  }

  /// Returns nil if the stored command no longer decodes, and so cannot be merged.
  private func merged<C: DurableCommand>(_ command: C, into draft: EntryTable.Draft, by merge: ((C) throws -> C)?)
    throws
    -> C?
  {
    guard let merge else { return command }
    let inputs = CommandCoding.Inputs(files: draft.files.mapValues { parts.store.attachments.url($0.name) })
    do { return try CommandCoding.decode(C.self, from: draft.payload, inputs: inputs).map(merge) } catch {
      throw CommandFailure(.invalidRequest, wrapping: error)
    }
  }
}
