/// Names a row of a ``Table``. The scheduler's parts refer to each other's rows by these, and share no objects.
protocol RowID: Hashable, Comparable, Sendable {
  var index: Int { get }
  init(index: Int)
}

extension RowID {
  static func < (lhs: Self, rhs: Self) -> Bool { lhs.index < rhs.index }
}

struct CommandID: RowID { let index: Int }
struct QueueID: RowID { let index: Int }
struct GroupID: RowID { let index: Int }
struct OriginID: RowID { let index: Int }
struct AccountID: RowID { let index: Int }
struct IncidentID: RowID { let index: Int }

/// Values that are found by an id in O(1), without hashing. The id of a removed value is given out again.
struct Table<ID: RowID, Value> {
  private var rows: [Value?] = []
  private var freeIndices: [Int] = []

  var count: Int { rows.count - freeIndices.count }
  var ids: [ID] { rows.indices.filter { rows[$0] != nil }.map(ID.init) }

  func contains(_ id: ID) -> Bool { id.index < rows.count && rows[id.index] != nil }

  // swift-format-ignore: NeverForceUnwrap
  /// The row must exist. Ids come only from the scheduler's own bookkeeping, which its invariants cover.
  subscript(id: ID) -> Value {
    // These accessors work in place. A getter and a setter would copy the row's arrays at every change.
    _read { yield rows[id.index]! }
    _modify { yield &rows[id.index]! }
  }

  mutating func insert(_ value: Value) -> ID {
    guard let index = freeIndices.popLast() else {
      rows.append(value)
      return ID(index: rows.count - 1)
    }
    rows[index] = value
    return ID(index: index)
  }

  mutating func remove(_ id: ID) {
    rows[id.index] = nil
    freeIndices.append(id.index)
  }
}

/// One more value for each row of another part's ``Table``. Until it is set, it is the default.
struct Column<ID: RowID, Value> {
  private let defaultValue: Value
  private var values: [Value] = []

  init(default defaultValue: Value) { self.defaultValue = defaultValue }

  subscript(id: ID) -> Value {
    get { id.index < values.count ? values[id.index] : defaultValue }
    _modify {
      while values.count <= id.index { values.append(defaultValue) }
      yield &values[id.index]
    }
  }
}
