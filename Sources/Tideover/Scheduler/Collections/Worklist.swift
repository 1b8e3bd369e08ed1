/// Ids that need another look, first in and first out. Adding one that is already there does nothing.
struct Worklist<ID: RowID> {
  private var incoming: [ID] = []
  /// In reverse order, so that the oldest is the cheapest to remove.
  private var outgoing: [ID] = []
  private var isListed: Column<ID, Bool> = Column(default: false)

  var isEmpty: Bool { incoming.isEmpty && outgoing.isEmpty }

  mutating func add(_ id: ID) {
    guard !isListed[id] else { return }
    isListed[id] = true
    incoming.append(id)
  }

  mutating func add(_ ids: some Sequence<ID>) { for id in ids { add(id) } }

  /// Skips the ids whose rows have been removed since they were added.
  mutating func take(where exists: (ID) -> Bool) -> ID? {
    while let id = take() {
      if exists(id) { return id }
    }
    return nil
  }

  mutating func take() -> ID? {
    guard !isEmpty else { return nil }
    if outgoing.isEmpty {
      swap(&incoming, &outgoing)
      outgoing.reverse()
    }
    let id = outgoing.removeLast()
    isListed[id] = false
    return id
  }
}
