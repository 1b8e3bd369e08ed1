import Testing
import TideoverSupport

@testable import Tideover

struct HeapTests {
  /// With a drift, most ranks arrive in order, as they do in a queue.
  @Test(arguments: [0, 0.5, 50])
  func agreesWithASortedListUnderRandomChanges(drift: Double) {
    var random = SeededRandom(seed: 1)
    var heap = Heap<Timed.TimerSlot>()
    let records = (0..<50).map { _ in Timed() }
    var model: [Int: Rank] = [:]
    for serial in 0..<5000 {
      let index = Int.random(in: 0..<50, using: &random)
      model[index] =
        random.next() % 3 == 0 ? nil : Rank(value: Double(random.next() % 20) + drift * Double(serial), serial: serial)
      heap.set(records[index], model[index])
      #expect(heap.elements.count == model.count && (0..<heap.count).allSatisfy { heap[$0] != nil })
      #expect(heap.count == model.count && heap.first === model.min { $0.value < $1.value }.map { records[$0.key] })
    }
  }
}
