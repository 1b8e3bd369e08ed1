import Testing
import TideoverSupport

struct SaturatingTests {
  @Test func aCountStopsAtTheLargestInt() {
    #expect(2.addingUpToMax(3) == 5)
    #expect((Int.max - 1).addingUpToMax(2) == .max)
  }
}
