import Foundation
import TestSupport
import Testing
import TideoverSupport
import TideoverTesting

@testable import Tideover

/// Cost limits that the transport enforces, when its route is not the one that the monitor reports.
struct CostLimitTests {
  /// Refuses a request that declines its route, as URLSession does.
  private final class MeteredTransport: Transport {
    let isMetered: Locked<Bool> = Locked(true)
    let refusals: Locked<Int> = Locked(0)

    func send(_ context: TransportContext) async throws -> HTTPResponse {
      guard isMetered.current, !context.allowsExpensiveNetwork || !context.allowsConstrainedNetwork else { return .ok }
      refusals.increment()
      throw TransportError(.networkDeclined, stage: .notSent)
    }
  }

  /// Records what was set, since a value that is never set leaves the session's own in force.
  private struct FakeRequest: CostLimitedRequest {
    var changes: [String] = []
    var allowsExpensiveNetworkAccess: Bool = true {
      didSet { changes.append("expensive \(allowsExpensiveNetworkAccess)") }
    }
    var allowsConstrainedNetworkAccess: Bool = true {
      didSet { changes.append("constrained \(allowsConstrainedNetworkAccess)") }
    }
  }

  private let harness: Harness = Harness()
  private let transport: MeteredTransport = MeteredTransport()
  private let queue: CommandQueue

  init() { queue = harness.makeQueue { [transport] in $0.transport = transport } }

  @Test(
    arguments: [(true, true, []), (false, true, ["expensive false"]), (true, false, ["constrained false"])]
      as [(Bool, Bool, [String])])
  func onlyLimitsAreSetOnTheRequest(allowsExpensive: Bool, allowsConstrained: Bool, changes: [String]) {
    var request = FakeRequest()
    request.limitCost(allowsExpensiveNetwork: allowsExpensive, allowsConstrainedNetwork: allowsConstrained)
    #expect(request.changes == changes)
  }

  @Test func aRefusedCommandWaitsAndIsNoOutage() async throws {
    let prompts = [harness.prompt(for: .offline), harness.prompt(for: .server)]
    let frugal = [
      queue.submit(Fetch.get("/a").with { $0.allowsExpensiveNetwork = false }),
      queue.submit(Fetch.post("/a").with { $0.allowsConstrainedNetwork = false }),
    ]
    await harness.advance(by: .seconds(120))
    #expect(frugal.map(\.isFinished) == [false, false])
    #expect(prompts.allSatisfy { $0.incidents.isEmpty })
    try await queue.submit(20) { _ in .get("/a") }.allSucceed()
    transport.isMetered.exchange(false)
    await harness.advance(by: .seconds(3))
    try await frugal.allSucceed()
  }

  @Test func itStopsAskingOnceTheMonitorAgrees() async throws {
    let handle = queue.submit(Fetch.get("/").with { $0.allowsExpensiveNetwork = false })
    await harness.settle()
    harness.connectivity.status.isExpensive = true
    await harness.advance(by: .seconds(60))
    #expect(transport.refusals.current == 1)
    transport.isMetered.exchange(false)
    harness.connectivity.status.isExpensive = false
    try await handle.output()
  }

  @Test func theWaitUsesUpNoRetries() async throws {
    harness.transport.script { _ in throw TransportError(.networkDeclined, stage: .notSent) }
    let handle = harness.makeQueue().submit(Fetch.get("/").with { $0.allowsExpensiveNetwork = false })
    await harness.advance(by: .seconds(60))
    let replies = Locked(0)
    harness.transport.script { _ in .status(replies.increment() == 1 ? 500 : 200) }
    await harness.advance(by: .seconds(10))
    try await handle.output()
  }

  @Test func anImplicitCommandGivesUpByName() async throws {
    let prefetch = Fetch.get("/").with { options in
      options.allowsExpensiveNetwork = false
      options.isExplicit = false
    }
    let handle = queue.submit(prefetch)
    await harness.advance(by: .seconds(30))
    #expect(try await handle.failure().kind == .networkDeclined)
  }
}
