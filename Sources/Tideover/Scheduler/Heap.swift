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

/// A binary min-heap that can remove or move any element in O(log n).
struct Heap<Slot: HeapSlot> {
  private var entries: [(rank: Rank, element: Slot.Element)] = []

  var count: Int { entries.count }
  var isEmpty: Bool { entries.isEmpty }
  var first: Slot.Element? { entries.first?.element }
  var firstRank: Rank? { entries.first?.rank }
  /// A copy, in no useful order.
  var elements: [Slot.Element] { entries.map(\.element) }

  subscript(index: Int) -> Slot.Element { entries[index].element }

  /// Inserts or moves the element, or removes it if `rank` is nil.
  mutating func set(_ element: Slot.Element, _ rank: Rank?) {
    let index = Slot.index(of: element)
    if let rank {
      if index < 0 { entries.append((rank, element)) } else { entries[index].rank = rank }
      settle(index < 0 ? entries.count - 1 : index)
    } else if index >= 0 {
      Slot.move(element, to: -1)
      entries.swapAt(index, entries.count - 1)
      entries.removeLast()
      if index < entries.count { settle(index) }
    }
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
