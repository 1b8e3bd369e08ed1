/// A place in a heap: by `value`, then by `serial`.
struct Rank: Comparable {
  static let last: Rank = Rank(value: .infinity, serial: .max)

  var value: Double
  var serial: Int

  static func < (lhs: Rank, rhs: Rank) -> Bool {
    lhs.value == rhs.value ? lhs.serial < rhs.serial : lhs.value < rhs.value
  }
}

/// Where each id is in its heap. Several heaps can share one of these, as long as no id is in two of them.
struct HeapPositions<ID: RowID> {
  fileprivate enum Position {
    case absent
    case inTree(Int32)
    case inRun(Int32)
  }

  fileprivate var of: Column<ID, Position> = Column(default: .absent)

  init() {}
}

/// A priority queue of ids that can remove or move any of them in O(log n).
///
/// Most ids arrive in order, and go in a sorted run where each step is O(1). The rest go in a binary min-heap.
struct Heap<ID: RowID> {
  /// The run is compacted when its gaps outnumber its ids by this factor, which keeps removal O(1) on average.
  private static var maxGapsPerID: Int { 4 }
  /// Compacting a run shorter than this would save nothing.
  private static var minLengthToCompact: Int { 64 }

  private var tree: [(rank: Rank, id: ID)] = []
  /// Removal leaves a gap, but never at `runStart` or at the end.
  private var run: [(rank: Rank, id: ID?)] = []
  private var runStart: Int = 0
  private var runCount: Int = 0

  var count: Int { tree.count + runCount }
  var isEmpty: Bool { count == 0 }
  var first: ID? { runLeads ? run[runStart].id : tree.first?.id }
  var firstRank: Rank? { runLeads ? run[runStart].rank : tree.first?.rank }
  /// A copy, in no useful order.
  var ids: [ID] { tree.map(\.id) + run[runStart...].compactMap(\.id) }

  /// Some id for each index below `count`, for a random choice.
  subscript(index: Int) -> ID? {
    guard index >= tree.count else { return tree[index].id }
    return run[(runStart + index - tree.count)...].first { $0.id != nil }?.id
  }

  func rank(of id: ID, _ positions: HeapPositions<ID>) -> Rank? {
    switch positions.of[id] {
    case .absent: nil
    case .inTree(let index): tree[Int(index)].rank
    case .inRun(let index): run[Int(index)].rank
    }
  }

  /// Inserts or moves an id, or removes it if `rank` is nil.
  mutating func set(_ id: ID, _ rank: Rank?, _ positions: inout HeapPositions<ID>) {
    switch positions.of[id] {
    case .absent: break
    case .inTree(let index): removeFromTree(at: Int(index), &positions)
    case .inRun(let index): removeFromRun(at: Int(index), &positions)
    }
    guard let rank else {
      positions.of[id] = .absent
      return
    }
    if runCount == 0 || run[run.count - 1].rank < rank {
      positions.of[id] = .inRun(Int32(run.count))
      run.append((rank, id))
      runCount += 1
    } else {
      tree.append((rank, id))
      restoreOrder(from: tree.count - 1, &positions)
    }
  }

  private var runLeads: Bool { runCount > 0 && (tree.isEmpty || run[runStart].rank < tree[0].rank) }

  private mutating func removeFromTree(at index: Int, _ positions: inout HeapPositions<ID>) {
    let last = tree.removeLast()
    guard index < tree.count else { return }
    tree[index] = last
    restoreOrder(from: index, &positions)
  }

  private mutating func removeFromRun(at index: Int, _ positions: inout HeapPositions<ID>) {
    run[index].id = nil
    runCount -= 1
    while !run.isEmpty, run[run.count - 1].id == nil { run.removeLast() }
    if runCount == 0 { runStart = 0 }
    while runCount > 0, run[runStart].id == nil { runStart += 1 }
    guard run.count > Self.maxGapsPerID * runCount + Self.minLengthToCompact else { return }
    run.removeAll { $0.id == nil }
    runStart = 0
    for (index, entry) in run.enumerated() {
      if let id = entry.id { positions.of[id] = .inRun(Int32(index)) }
    }
  }

  /// Moves the entry at `start` up or down the tree, to where it belongs.
  private mutating func restoreOrder(from start: Int, _ positions: inout HeapPositions<ID>) {
    var index = start
    while let next = parent(toSwapWith: index) ?? child(toSwapWith: index) {
      tree.swapAt(index, next)
      positions.of[tree[index].id] = .inTree(Int32(index))
      index = next
    }
    positions.of[tree[index].id] = .inTree(Int32(index))
  }

  private func parent(toSwapWith index: Int) -> Int? {
    let parent = (index - 1) / 2
    return index > 0 && tree[index].rank < tree[parent].rank ? parent : nil
  }

  private func child(toSwapWith index: Int) -> Int? {
    var child = 2 * index + 1
    guard child < tree.count else { return nil }
    if child + 1 < tree.count, tree[child + 1].rank < tree[child].rank { child += 1 }
    return tree[child].rank < tree[index].rank ? child : nil
  }
}
