import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting
import TideoverUI

@MainActor
struct PollingAndSearchTests {
  private let server: CountingServer
  private var harness: Harness { server.harness }

  init() throws { server = try CountingServer() }

  @Test func itPollsOnlyWhileVisibleAndTwoScreensPollOnce() async {
    let screens = [await server.screen(), await server.screen()]
    for screen in screens { screen.pollInterval = .seconds(10) }
    await harness.advance(by: .seconds(35))
    #expect(server.reads == 4)
    for screen in screens { screen.disappear() }
    await harness.advance(by: .seconds(100))
    #expect(server.reads == 4)
  }

  @Test func offlineAPollNeitherPromptsNorPilesUp() async {
    let prompt = harness.prompt(for: .offline)
    let number = await server.screen()
    number.pollInterval = .seconds(1)
    harness.connectivity.status = .offline
    harness.transport.script { _ in throw TransportError.offline }
    await harness.advance(by: .seconds(200))
    #expect(prompt.incidents.isEmpty)
    #expect(number.phase == .stale)
    server.serve()
    harness.connectivity.status = NetworkStatus(interface: .wifi)
    await harness.settle()
    #expect(server.reads == 2)
    #expect(number.phase == .fresh)
  }

  @Test func aSleepOfManyIntervalsIsFollowedByOnePoll() async {
    let number = await server.screen()
    number.pollInterval = .seconds(10)
    await harness.sleep(for: .seconds(3600))
    #expect(number.value == 2)
  }

  private func search(_ text: String) -> Request<String> { .get("/search/\(text)") }

  /// Each reply is its request's path, and waits at that path's gate if it has one.
  private func echo(gates: [String: Gate] = [:]) {
    harness.transport.script { request in
      try await gates[request.path]?.wait()
      return request.path.hasSuffix("bad") ? .status(400) : HTTPResponse(status: 200, body: .init(request.path.utf8))
    }
  }

  private func searching(_ text: String) async -> Loadable<String> {
    let results = Loadable(search(text), on: server.queue)
    results.appear()
    await harness.settle()
    return results
  }

  @Test func typingSendsOneRequestAndKeepsTheOldRowsUntilThen() async {
    echo()
    let results = await searching("m")
    for text in ["mi", "mil", "milk"] {
      results.change(to: search(text))
      await harness.advance(by: .milliseconds(299))
      #expect(results.value == "/search/m")
      #expect(results.phase == .stale)
      #expect(results.isRefreshing)
    }
    await harness.advance(by: .milliseconds(1))
    #expect(harness.paths == ["/search/m", "/search/milk"])
    #expect(results.value == "/search/milk")
    #expect(results.phase == .fresh)
  }

  @Test func aChangeCancelsTheOldRequestAndItsReplyNeverWins() async {
    let slow = Gate()
    echo(gates: ["/search/slow": slow])
    let results = await searching("slow")
    results.change(to: search("quick"))
    await harness.settle()
    #expect(server.queue.activityCount == 0)
    await harness.advance(by: .seconds(1))
    slow.open()
    await harness.settle()
    #expect(results.value == "/search/quick")
  }

  @Test func aReplyThatAnotherScreenStillWantsArrivesOnlyThere() async {
    let slow = Gate()
    echo(gates: ["/search/slow": slow])
    let other = await searching("slow")
    let results = await searching("slow")
    results.change(to: search("quick"), after: .zero)
    await harness.settle()
    slow.open()
    await harness.settle()
    #expect([other.value, results.value] == ["/search/slow", "/search/quick"])
  }

  @Test func aFailedSearchKeepsTheOldRowsAndGoingBackIsInstant() async {
    echo()
    let results = await searching("good")
    results.change(to: search("bad"))
    await harness.advance(by: .seconds(1))
    #expect(results.value == "/search/good")
    #expect(results.failure?.kind == .status)
    results.change(to: search("good"))
    #expect(results.phase == .fresh)
    #expect(results.failure == nil)
  }

  @Test func signingOutDuringAChangeTakesTheOldRowsAway() async throws {
    echo()
    let results = await searching("secret")
    results.change(to: search("next"))
    try await server.authenticator.signOut()
    #expect(results.value == nil)
    await harness.settle()
    #expect(results.value == nil)
  }
}
