/// A set of records in no order, which needs no hashing because each remembers its index.
struct Roster<Slot: HeapSlot> {
  private(set) var elements: [Slot.Element] = []

  mutating func insert(_ element: Slot.Element) {
    Slot.move(element, to: elements.count)
    elements.append(element)
  }

  mutating func remove(_ element: Slot.Element) {
    let index = Slot.index(of: element)
    guard index >= 0, let last = elements.popLast() else { return }
    Slot.move(last, to: index)
    if last !== element { elements[index] = last }
    Slot.move(element, to: -1)
  }
}
