import Testing

@testable import Tideover

struct HeapTests {
  @Test func agreesWithASortedListUnderRandomChanges() {
    var random = SeededRandom(seed: 1)
    var heap = Heap<Timed.TimerSlot>()
    let records = (0..<50).map { _ in Timed() }
    var model: [Int: Rank] = [:]
    for serial in 0..<5000 {
      let index = Int.random(in: 0..<50, using: &random)
      model[index] = random.next() % 3 == 0 ? nil : Rank(value: Double(random.next() % 20), serial: serial)
      heap.set(records[index], model[index])
      #expect(heap.count == model.count && heap.first === model.min { $0.value < $1.value }.map { records[$0.key] })
    }
  }
}
