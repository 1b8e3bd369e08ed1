/// At most one time for each id, with the earliest at hand. The engine's one real timer serves all timetables.
struct Timetable<ID: RowID> {
  private var heap: Heap<ID> = Heap()
  private var positions: HeapPositions<ID> = HeapPositions()
  /// Orders equal times by when they were set.
  private var lastSerial: Int = 0

  /// The earliest time, or infinity if there is none.
  private(set) var next: Double = .infinity

  func time(of id: ID) -> Double { heap.rank(of: id, positions)?.value ?? .infinity }

  /// Sets an id's time. Infinity removes it.
  mutating func set(_ id: ID, to time: Double) {
    guard time != self.time(of: id) else { return }
    lastSerial += 1
    heap.set(id, time.isFinite ? Rank(value: time, serial: lastSerial) : nil, &positions)
    next = heap.firstRank?.value ?? .infinity
  }

  /// Removes and returns an id whose time has come.
  mutating func takeDue(at now: Double) -> ID? {
    guard next <= now, let id = heap.first else { return nil }
    set(id, to: .infinity)
    return id
  }
}
