import Testing

@testable import Tideover

/// The parts of an origin's health, each driven alone.
struct OriginTests {
  private let gatewayError: Diagnosis = Diagnosis(failure: CommandFailure(.status), cause: .origin)

  @Test func theBreakerOpensOnTwoFailuresAndIsConfirmedAfterTheGracePeriod() {
    var breaker = CircuitBreaker(policy: RecoveryPolicy())
    breaker.failed(gatewayError, startedAt: 0, network: nil, at: 0)
    #expect(breaker.outage == nil)
    breaker.failed(gatewayError, startedAt: 1, network: nil, at: 1)
    #expect(breaker.outage?.isConfirmed == false)
    breaker.failed(gatewayError, startedAt: 2, network: nil, at: 2)
    #expect(breaker.outage?.isConfirmed == true)
    breaker.answered(at: 3)
    #expect(breaker.outage == nil)
  }

  @Test func aFlakyOriginNeedsALongerRunOfFailures() {
    var breaker = CircuitBreaker(policy: RecoveryPolicy())
    for _ in 0..<50 {
      breaker.failed(gatewayError, startedAt: 0, network: nil, at: 0)
      breaker.answered(at: 0)
    }
    for _ in 0..<4 { breaker.failed(gatewayError, startedAt: 0, network: nil, at: 0) }
    #expect(breaker.outage == nil)
  }

  @Test func anEmptyRetryBudgetSaysWhenItHasRefilled() throws {
    var budget = RetryBudget()
    let refills = (0..<21).map { _ in budget.take(refillingPerSecond: 10, at: 0) }
    #expect(refills.count { $0 == nil } == 20)
    let refill = try #require(refills[20])
    #expect((0.1..<0.11).contains(refill))
    #expect(budget.take(refillingPerSecond: 10, at: refill) == nil)
  }

  @Test func attemptsThatFailTogetherHalveTheLimitOnce() {
    var limit = ConcurrencyLimit()
    for attempt in 1...8 { limit.shrink(after: attempt, lastStarted: 8, inFlight: 9 - attempt, isLinkBound: false) }
    #expect(limit.current == 4)
    for _ in 0..<5 { limit.succeeded(usingShareOfTimeout: 0.9) }
    #expect(limit.current == 5)
  }

  @Test func onASlowLinkTheLimitGrowsOnlyWhileRepliesHaveTimeToSpare() {
    var limit = ConcurrencyLimit()
    limit.shrink(after: 1, lastStarted: 8, inFlight: 8, isLinkBound: true)
    for _ in 0..<50 { limit.succeeded(usingShareOfTimeout: 0.8) }
    #expect(limit.current == 4)
    for _ in 0..<5 { limit.succeeded(usingShareOfTimeout: 0.1) }
    #expect(limit.current == 5)
  }

  @Test func anUnrepeatableWriteProbesOnlyWhenItIsSafeOrCleared() {
    var probes = ProbeSchedule()
    let writes = [Probe.Candidate(group: GroupID(index: 0), endpoint: 1, risk: .unrepeatableWrite)]
    #expect(probes.choose(from: writes, lastDelivery: .notSent, at: 0)?.kind == .command(.first))
    #expect(probes.choose(from: writes, lastDelivery: .unknown, at: 0)?.kind == .options)
    probes.optionsAnswered(by: 1)
    #expect(probes.choose(from: writes, lastDelivery: .unknown, at: 0)?.kind == .command(.first))
  }

  @Test func probesTakeTurnsBetweenEndpoints() {
    var probes = ProbeSchedule()
    let reads = [1, 2].map { Probe.Candidate(group: GroupID(index: $0), endpoint: Endpoint($0), risk: .read) }
    probes.tried(1, at: 0)
    #expect(probes.choose(from: reads, lastDelivery: .unknown, at: 1)?.group.index == 2)
    probes.tried(2, at: 1)
    #expect(probes.choose(from: reads, lastDelivery: .unknown, at: 2)?.group.index == 1)
  }
}
