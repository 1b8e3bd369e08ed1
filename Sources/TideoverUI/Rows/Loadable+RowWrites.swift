import Tideover
import TideoverOutbox
import TideoverSupport

/// Writes to one row of a list. They are sent in order, and may name a row that the server has not heard of yet.
///
/// Each returns when the write is on disk and on screen. Each throws a `CommandFailure` if it could not be stored, or
/// if the row is not in the list.
extension Loadable {
  /// Sends a write that does not depend on the row's version, such as a like. A refused edit does not stop it.
  ///
  /// ```swift
  /// try await notes.send(to: row.id) { Like(note: $0) }
  /// ```
  public func send<Element: Codable, C: DurableCommand>(
    to id: RowList<Element>.RowID, _ make: (_ row: EntryReference<Element>) -> C
  ) async throws where Value == RowList<Element> {
    try await changeOutbox { outbox in
      let row = try row(id)
      let command = try checked(make(row.origin))
      _ = try await outbox.add(command, lane: row.lane, purpose: .optimistic, givingUp: [])
    }
  }

  /// Sends an edit that names the version on screen, or the one that the person's own earlier edit makes.
  ///
  /// The edit must stand for all earlier ones of its type, as one that sends the whole text does. It takes the place of
  /// one that has not left yet, and of those that were refused. After a conflict it is refused too, until
  /// ``keep(_:_:)``. `make` may be called twice.
  public func edit<Element: Codable, C: DurableCommand>(
    _ id: RowList<Element>.RowID, _ make: (_ version: EntryReference<Element>) -> C
  ) async throws where Value == RowList<Element> {
    try await changeOutbox { outbox in
      let row = try row(id)
      let command = try checked(make(row.latest))
      let earlier = row.writes.filter { $0.command is C && row.target(of: $0) != nil }
      let refused = earlier.filter { $0.status == .refused }
      if refused.isEmpty, let last = earlier.last, last.status == .waiting, let target = row.target(of: last) {
        let folded = make(target)
        _ = try await outbox.replace(last.id, with: command, lifetime: nil, purpose: .optimistic) { _ in folded }
      } else {
        _ = try await outbox.add(command, lane: row.lane, purpose: .optimistic, givingUp: refused.map(\.name))
      }
    }
  }

  /// Sends an edit in place of the row's refused ones, over the server's newer version if there was a conflict.
  ///
  /// That version is the one that a read has brought since, or until then the body of the 409 or 412, if it decodes as a
  /// row. It does nothing if no edit of this type was refused.
  ///
  /// ```swift
  /// try await notes.keep(row.id) { EditNote(note: $0, text: row.text) }
  /// ```
  public func keep<Element: Codable, C: DurableCommand>(
    _ id: RowList<Element>.RowID, _ make: (_ theirs: EntryReference<Element>) -> C
  ) async throws where Value == RowList<Element> {
    try await changeOutbox { outbox in
      let row = try row(id)
      let refused = row.writes.filter { $0.status == .refused && $0.command is C }
      guard !refused.isEmpty else { return }
      var version = row.latest
      if let conflict = refused.last(where: { [409, 412].contains($0.failure?.response?.status) }) {
        let reply = conflict.precedesRead ? nil : conflict.failure?.response
        let coder = outbox.queue.configuration.coder
        version = await EntryReference(body: reply, of: row.value, coder: coder) ?? row.origin
      }
      _ = try await outbox.add(
        checked(make(version)), lane: row.lane, purpose: .optimistic, givingUp: refused.map(\.name))
    }
  }

  /// Sends a write that deletes the row, and gives up the row's writes that are refused or in doubt, or end so.
  ///
  /// If the write that added the row is among those, nothing is sent.
  public func remove<Element: Codable, C: DurableCommand>(
    _ id: RowList<Element>.RowID, _ make: (_ row: EntryReference<Element>) -> C
  ) async throws where Value == RowList<Element> {
    try await changeOutbox { outbox in
      let row = try row(id)
      let troubled = row.writes.filter(\.isTroubled).map(\.name)
      let origin = row.origin
      guard !troubled.contains(where: { $0 == origin.name }) else { return try await outbox.giveUp(troubled) }
      _ = try await outbox.add(checked(make(origin)), lane: row.lane, purpose: .removal, givingUp: troubled)
    }
  }

  /// Gives up the row's writes that are refused or in doubt, and the unsent ones that depend on them.
  public func drop<Element>(_ id: RowList<Element>.RowID) async throws where Value == RowList<Element> {
    try await changeOutbox { try await $0.giveUp(row(id).writes.filter(\.isTroubled).map(\.name)) }
  }

  private func row<Element>(_ id: RowList<Element>.RowID) throws -> RowList<Element>.Row
  where Value == RowList<Element> {
    guard let rows = value?.rows, let index = rows.indices.first(where: { rows[$0].id == id }) else {
      throw CommandFailure(.invalidRequest, message: "That row is no longer in the list.")
    }
    return rows[index]
  }
}

extension RowList.Row where Element: Codable {
  fileprivate var origin: EntryReference<Element> {
    history?.value.origin.reference(to: value) ?? EntryReference(value)
  }
  fileprivate var latest: EntryReference<Element> {
    history?.value.latest.reference(to: value) ?? EntryReference(value)
  }

  /// The version that one of its edits names; nil for any other write.
  fileprivate func target(of write: OptimisticWrite) -> EntryReference<Element>? {
    history?.value.edits.last { $0.name == write.name }?.target.reference(to: value)
  }

  /// A new row's lane is named for the entry that adds it. Later writes stay in that lane for as long as any waits there.
  fileprivate var lane: String {
    let prefix = "row \(Element.self) "
    let open = writes.filter { $0.status != .saved }.compactMap(\.entry.lane)
    if let lane = open.last(where: { $0.hasPrefix(prefix) }) { return lane }
    return prefix + (origin.name?.id ?? "\(value.id)")
  }
}

extension EntryReference where Output: Codable & Identifiable {
  /// The version of a row that a conflict's reply holds. Being async, it decodes away from the main actor.
  fileprivate init?(body reply: HTTPResponse?, of row: Output, coder: Coder) async {
    guard let reply, let theirs = try? coder.decode(Output.self, from: reply), theirs.id == row.id else { return nil }
    self.init(theirs, headers: reply.headers)
  }
}
