import TideoverOutbox
import TideoverSupport

/// How your function says what one write does to a list.
///
/// ```swift
/// switch write {
/// case let add as AddNote: rows.prepend(Note(id: 0, text: add.text, likes: 0))
/// case let edit as EditNote: rows.edit(edit.note) { $0.text = edit.text }
/// case let like as Like: rows.adjust(like.note) { $0.likes += 1 }
/// case let delete as DeleteNote: rows.remove(delete.note)
/// default: break
/// }
/// ```
///
/// The function is called for every write, whatever has become of it. These methods decide whether it shows: what was
/// typed stays after a refusal, and a count is added only while the server's number cannot hold it.
public struct RowChanges<Element: Identifiable & Sendable> where Element.ID: Sendable {
  typealias List = RowList<Element>

  /// The server's rows, followed by those that writes have brought, whatever their place on screen.
  private var rows: [List.Row]
  private let serverCount: Int
  private let hasMore: Bool
  private let serverIndexOfID: [Element.ID: Int]
  private var indexOfID: [Element.ID: Int] = [:]
  private var indexOfEntry: [EntryName: Int] = [:]
  private var histories: [Int: RowHistory] = [:]
  private var prepended: [Int] = []
  private var appended: [Int] = []
  private var hidden: Set<Int> = []
  private var removedIDs: Set<Element.ID> = []
  /// The rows whose adding is in doubt, with those of the server's that have been taken for one.
  private var doubtfulAdditions: Set<Int> = []
  private var identities: RowIdentities<Element>
  private var write: OptimisticWrite

  /// The list with these writes replayed over it.
  static func replay(
    _ writes: [OptimisticWrite], over list: List, identities: inout RowIdentities<Element>,
    with apply: (inout RowChanges, any DurableCommand) -> Void
  ) -> List {
    guard let first = writes.first else {
      var list = list
      identities.rename(&list.rows, indexOfID: { [indices = list.indexOfID] in indices[$0] })
      return list
    }
    var changes = RowChanges(
      rows: list.rows, serverCount: list.count, hasMore: list.hasMore, serverIndexOfID: list.indexOfID,
      identities: identities, write: first)
    for write in writes {
      changes.write = write
      apply(&changes, write.command)
    }
    identities = changes.identities
    return List(rows: changes.finish(), hasMore: list.hasMore)
  }

  /// Adds a row at the start. If the write's output is an `Element`, the server's version takes its place when that comes.
  ///
  /// - Parameters:
  ///   - element: What to show until then. Its `id` is not used, so any will do.
  ///   - isSame: Recognises the row among the server's, which is needed only if the write ends in doubt. Without it,
  ///     such a row gives way to the next read, so that it cannot show twice, and remains only in ``Loadable/writes``.
  public mutating func prepend(_ element: Element, isSame: ((Element) -> Bool)? = nil) {
    if let index = insert(element, isSame: isSame) { prepended.append(index) }
  }

  /// Adds a row at the end. See ``prepend(_:isSame:)``.
  public mutating func append(_ element: Element, isSame: ((Element) -> Bool)? = nil) {
    if let index = insert(element, isSame: isSame) { appended.append(index) }
  }

  /// Sets a row's fields to what the person typed. That stays on screen if the write is refused or in doubt.
  ///
  /// `change` must give the same result when it is applied twice. If the list lacks the row, it is shown first, as the
  /// edit knew it, until the write is saved, so that the text is not lost. A filtered list can ask ``contains(_:)`` before.
  public mutating func edit(_ row: EntryReference<Element>, _ change: (inout Element) -> Void) {
    guard let index = touch(row, bringsBack: write.status != .saved), !write.isDone else { return }
    change(&rows[index].value)
    var history = histories.removeValue(forKey: index)
    history?.recordEdit(write, of: .reference(row), makesVersion: write.command.makes(Element.self)) {
      element(of: row) != nil
    }
    histories[index] = history
  }

  /// Changes a row by an amount, as a like does to a count. It is left out if the write is refused or may be held already.
  ///
  /// If the write is refused or in doubt and no page has the row any more, the row is shown first until it is dropped.
  public mutating func adjust(_ row: EntryReference<Element>, _ change: (inout Element) -> Void) {
    guard let index = touch(row, bringsBack: write.isTroubled && !hasMore), write.counts else { return }
    change(&rows[index].value)
  }

  /// Removes a row. It comes back if the write is refused, or if the write that adds the row ends in doubt.
  public mutating func remove(_ row: EntryReference<Element>) {
    let index = touch(row, bringsBack: false)
    if write.status == .saved, let id = element(of: row)?.id { removedIDs.insert(id) }
    guard let index, write.counts, !doubtfulAdditions.contains(index) else { return }
    hidden.insert(index)
  }

  /// Whether the server's pages have this row, or an earlier write has added it.
  public func contains(_ row: EntryReference<Element>) -> Bool { index(of: row) != nil }

  /// Returns the index of a new row, or nil if the server's pages stand for it.
  private mutating func insert(_ element: Element, isSame: ((Element) -> Bool)?) -> Int? {
    let saved = write.entry.output as? Element
    let mayBeListed = write.status == .inDoubt && write.precedesRead
    let match = mayBeListed ? unclaimedServerRow(matching: isSame) : nil
    if let match { doubtfulAdditions.insert(match) }
    let serverID = saved?.id ?? match.map { rows[$0].value.id }
    let id = identities.id(ofRowAddedBy: write.name, serverID: serverID)
    if let index = serverID.flatMap(index(ofID:)) {
      record(at: index)
      return nil
    }
    if write.isDone || (mayBeListed && isSame == nil) { return nil }
    let index = rows.count
    rows.append(List.Row(id: id, value: saved ?? element))
    if let serverID { indexOfID[serverID] = index }
    if write.status == .inDoubt { doubtfulAdditions.insert(index) }
    histories[index] = RowHistory(.entry(write.name))
    record(at: index)
    return index
  }

  /// The first of the server's rows that matches, and that no other addition in doubt has been taken for.
  private func unclaimedServerRow(matching isSame: ((Element) -> Bool)?) -> Int? {
    guard let isSame else { return nil }
    return (0..<serverCount).first { !doubtfulAdditions.contains($0) && isSame(rows[$0].value) }
  }

  /// Notes the write on its row, and returns the row's index.
  private mutating func touch(_ row: EntryReference<Element>, bringsBack: Bool) -> Int? {
    var found = index(of: row)
    if found == nil, bringsBack, let element = element(of: row), !removedIDs.contains(element.id) {
      found = rows.count
      indexOfID[element.id] = rows.count
      prepended.append(rows.count)
      rows.append(List.Row(id: List.RowID(source: .server(element.id)), value: element))
    }
    if let found { record(at: found) }
    return found
  }

  private mutating func record(at index: Int) {
    guard indexOfEntry.updateValue(index, forKey: write.name) != index, !write.isDone else { return }
    let value = rows[index].value
    histories[index, default: RowHistory(.known(value))].writes.append(write)
    rows[index].status = max(rows[index].status, write.status)
  }

  private func index(of row: EntryReference<Element>) -> Int? {
    if let name = row.name, let index = indexOfEntry[name] { return index }
    guard let element = element(of: row) else { return nil }
    return index(ofID: element.id)
  }

  private func index(ofID id: Element.ID) -> Int? { serverIndexOfID[id] ?? indexOfID[id] }

  /// What a reference stands for, once the server has said.
  private func element(of row: EntryReference<Element>) -> Element? {
    guard let name = row.name else { return row.knownOutput }
    return write.entry.inputs[name] as? Element
  }

  private mutating func finish() -> [List.Row] {
    var rows = rows
    self.rows = []
    identities.rename(&rows, indexOfID: index(ofID:))
    for (index, history) in histories { rows[index].history = Box(history) }
    var shown: [List.Row] = []
    shown.reserveCapacity(rows.count)
    shown += prepended.reversed().filter { !hidden.contains($0) }.map { rows[$0] }
    var start = 0
    for gap in hidden.filter({ $0 < serverCount }).sorted() + [serverCount] {
      shown += rows[start..<gap]
      start = gap + 1
    }
    shown += appended.filter { !hidden.contains($0) }.map { rows[$0] }
    return shown
  }
}

extension DurableCommand {
  fileprivate func makes(_ type: Any.Type) -> Bool { Output.self == type }
}
