import Foundation
import Testing
import Tideover
import TideoverSupport

struct RandomIDTests {
  @Test func idsAreDistinctUUIDsOfTheirVersion() {
    let ids = (0..<1000).map { _ in RandomID.make() }
    #expect(Set(ids).count == 1000)
    #expect(
      ids.allSatisfy { $0.wholeMatch(of: /[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}/) != nil }
    )
    #expect(RandomID.make(milliseconds: 0x0123_4567_89AB).hasPrefix("01234567-89ab-7"))
  }
}
