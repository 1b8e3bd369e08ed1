import Testing
import TideoverSupport

@testable import Tideover

struct HeapTests {
  /// With a drift, most ranks arrive in order, as they do in a queue.
  @Test(arguments: [0, 0.5, 50])
  func agreesWithASortedListUnderRandomChanges(drift: Double) {
    var random = SeededRandom(seed: 1)
    var heap = Heap<CommandID>()
    var positions = HeapPositions<CommandID>()
    var model: [CommandID: Rank] = [:]
    for serial in 0..<5000 {
      let id = CommandID(index: Int.random(in: 0..<50, using: &random))
      let value = Double(random.next() % 20) + drift * Double(serial)
      model[id] = random.next() % 3 == 0 ? nil : Rank(value: value, serial: serial)
      heap.set(id, model[id], &positions)
      #expect(heap.ids.sorted() == model.keys.sorted())
      #expect(heap.rank(of: id, positions) == model[id])
      #expect((0..<heap.count).allSatisfy { heap[$0] != nil })
      #expect(heap.first == model.min { $0.value < $1.value }?.key)
    }
  }
}
