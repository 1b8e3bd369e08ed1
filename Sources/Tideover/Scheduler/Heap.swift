/// A place in a heap: by `value`, then by `serial`.
struct Rank: Comparable {
  var value: Double
  var serial: Int

  static func < (lhs: Rank, rhs: Rank) -> Bool {
    lhs.value == rhs.value ? lhs.serial < rhs.serial : lhs.value < rhs.value
  }
}

/// Says where an element remembers its index in one kind of heap. An element in none has -1 there.
protocol HeapSlot {
  associatedtype Element: AnyObject

  static func index(of element: Element) -> Int
  static func move(_ element: Element, to index: Int)
}

/// A priority queue that can remove or move any element in O(log n).
///
/// Most elements arrive in order, and go in a sorted run where each step is O(1). The rest go in a binary min-heap.
struct Heap<Slot: HeapSlot> {
  private var entries: [(rank: Rank, element: Slot.Element)] = []
  /// Removal leaves a gap, but never at `runStart` or at the end. An element at `position` remembers `-2 - position`.
  private var run: [(rank: Rank, element: Slot.Element?)] = []
  private var runStart: Int = 0
  private var runCount: Int = 0

  var count: Int { entries.count + runCount }
  var isEmpty: Bool { count == 0 }
  var first: Slot.Element? { runLeads ? run[runStart].element : entries.first?.element }
  var firstRank: Rank? { runLeads ? run[runStart].rank : entries.first?.rank }
  /// A copy, in no useful order.
  var elements: [Slot.Element] { entries.map(\.element) + run[runStart...].compactMap(\.element) }

  /// Some element for each index below `count`, for a random choice.
  subscript(index: Int) -> Slot.Element? {
    guard index >= entries.count else { return entries[index].element }
    return run[(runStart + index - entries.count)...].first { $0.element != nil }?.element
  }

  /// Inserts or moves the element, or removes it if `rank` is nil.
  mutating func set(_ element: Slot.Element, _ rank: Rank?) {
    let index = Slot.index(of: element)
    if index < -1 { removeFromRun(element, at: -2 - index) }
    if let rank, index < 0, runCount == 0 || run[run.count - 1].rank < rank {
      Slot.move(element, to: -2 - run.count)
      run.append((rank, element))
      runCount += 1
    } else if let rank {
      if index < 0 { entries.append((rank, element)) } else { entries[index].rank = rank }
      settle(index < 0 ? entries.count - 1 : index)
    } else if index >= 0 {
      Slot.move(element, to: -1)
      entries.swapAt(index, entries.count - 1)
      entries.removeLast()
      if index < entries.count { settle(index) }
    }
  }

  private var runLeads: Bool { runCount > 0 && (entries.isEmpty || run[runStart].rank < entries[0].rank) }

  private mutating func removeFromRun(_ element: Slot.Element, at position: Int) {
    Slot.move(element, to: -1)
    run[position].element = nil
    runCount -= 1
    while !run.isEmpty, run[run.count - 1].element == nil { run.removeLast() }
    if runCount == 0 { runStart = 0 }
    while runCount > 0, run[runStart].element == nil { runStart += 1 }
    guard run.count > 4 * runCount + 64 else { return }
    run.removeAll { $0.element == nil }
    runStart = 0
    for (position, entry) in run.enumerated() { entry.element.map { Slot.move($0, to: -2 - position) } }
  }

  private mutating func settle(_ start: Int) {
    entries.withUnsafeMutableBufferPointer { entries in
      var index = start
      func step(to other: Int) {
        entries.swapAt(index, other)
        Slot.move(entries[index].element, to: index)
        index = other
      }
      while index > 0, entries[index].rank < entries[(index - 1) / 2].rank { step(to: (index - 1) / 2) }
      while case var child = 2 * index + 1, child < entries.count {
        if child + 1 < entries.count, entries[child + 1].rank < entries[child].rank { child += 1 }
        guard entries[child].rank < entries[index].rank else { break }
        step(to: child)
      }
      Slot.move(entries[index].element, to: index)
    }
  }
}
