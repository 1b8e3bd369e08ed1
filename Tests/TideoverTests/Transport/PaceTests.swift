import Testing

@testable import Tideover

struct PaceTests {
  private var pace: Pace = Pace()
  private var now: UInt64 = 1_000_000_000

  private mutating func steps(_ microseconds: [UInt64], isAlone: Bool = true) -> [Bool] {
    microseconds.map { gap in
      now += gap * 1000
      pace.step(at: now, isAlone: isAlone)
      return pace.staysAwake(at: now)
    }
  }

  @Test mutating func aRunOfQuickRequestsKeepsTheThreadAwakeForOneShortGap() {
    #expect(steps([100, 100, 100, 100, 100]) == [false, false, false, false, true])
    #expect(pace.staysAwake(at: now + Pace.shortGap - 1) && !pace.staysAwake(at: now + Pace.shortGap))
  }

  @Test mutating func aRealNetworkNeverDoes() {
    #expect(steps([50, 2000, 50, 2000, 50, 2000, 50, 2000, 50]).allSatisfy { !$0 })
  }

  @Test mutating func aSecondRequestInFlightEndsIt() {
    #expect(steps(Array(repeating: 10, count: 9)).last == true && steps([10], isAlone: false) == [false])
  }
}
