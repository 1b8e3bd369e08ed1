import Testing

@testable import Tideover

struct IncidentLifeTests {
  private var life: IncidentLife = IncidentLife()

  @Test mutating func aListenerIsAskedOnceAndThenOnlyToldTheCount() {
    #expect(life.review(waitingCount: 1, question: 1, at: 0) == [.ask(round: 1)])
    #expect(life.review(waitingCount: 2, question: 2, at: 9) == [.publishCount])
    #expect(life.review(waitingCount: 0, question: 3, at: 9) == [.close])
  }

  @Test mutating func onlyAnAttemptBegunAfterARetryShowsThatItDidNotHelp() {
    _ = life.review(waitingCount: 1, question: 1, at: 0)
    life.awaitRetry(at: 5)
    life.troubleContinues(since: 4)
    #expect(life.review(waitingCount: 1, question: 2, at: 6).isEmpty)
    life.troubleContinues(since: 5)
    #expect(life.review(waitingCount: 1, question: 3, at: 6) == [.ask(round: 2)])
  }

  @Test mutating func aDismissalOutlastsTheCommandsThatWereWaiting() {
    _ = life.review(waitingCount: 1, question: 1, at: 0)
    life.dismiss()
    _ = life.review(waitingCount: 0, question: 2, at: 1)
    #expect(life.review(waitingCount: 1, question: 3, at: 2).isEmpty)
  }
}
