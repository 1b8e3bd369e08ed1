import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting
import TideoverUI

@MainActor
struct SharedValueTests {
  private let server: CountingServer
  private var harness: Harness { server.harness }

  init() throws { server = try CountingServer(hasCache: false) }

  @Test func screensShareOneRequestAndOneValue() async {
    let gate = Gate()
    server.serve(behind: gate)
    let first = await server.screen()
    let second = await server.screen()
    gate.open()
    await harness.settle()
    #expect([first.value, second.value] == [1, 1])
    await first.refresh()
    #expect([first.value, second.value] == [2, 2])

    let third = Loadable(server.number, on: server.queue)
    third.appear()
    #expect(third.value == 2)
    #expect(third.phase == .fresh)
    #expect(server.reads == 2)
  }

  @Test func eachScreenDecodesASharedReplyInItsOwnWayOffTheMainActor() async {
    let onMain = Locked(0)
    let mainQueue = DispatchSpecificKey<Bool>()
    DispatchQueue.main.setSpecific(key: mainQueue, value: true)
    #expect(DispatchQueue.getSpecific(key: mainQueue) == true)
    func scaled(by factor: Int) -> Loadable<Int> {
      let request = server.number.decoding { reply, coder in
        if DispatchQueue.getSpecific(key: mainQueue) == true { onMain.increment() }
        return try coder.decode(Int.self, from: reply) * factor
      }
      let loadable = Loadable(request, on: server.queue)
      loadable.appear()
      return loadable
    }
    let tens = scaled(by: 10)
    await harness.settle()
    let hundreds = scaled(by: 100)
    await harness.settle()
    #expect([tens.value, hundreds.value] == [10, 100])
    await tens.refresh()
    #expect([tens.value, hundreds.value] == [20, 200])
    #expect(server.reads == 2)
    #expect(onMain.current == 0)
  }

  @Test func aReplyThatOnlyOneScreenRejectsFailsOnlyThatScreen() async {
    let plain = await server.screen()
    let picky = Loadable(server.number.validating { _ in throw TestFailure("never") }, on: server.queue)
    picky.appear()
    await harness.settle()
    #expect(picky.phase == .failed)
    #expect(picky.failure?.kind == .payload)
    #expect(plain.phase == .fresh)
  }

  @Test func otherHeadersAreOtherData() async {
    let plain = await server.screen()
    let french = Loadable(server.number.header("Accept-Language", "fr"), on: server.queue)
    await french.refresh()
    #expect([plain.value, french.value] == [1, 2])
  }

  @Test(arguments: [("max-age=60", nil, 60), ("max-age=60", 10, 10), ("no-cache", 600, 600), ("no-cache", nil, 5)])
  func aValueTurnsStaleByItsLifetimeOrElseItsReply(control: String, lifetime: Int?, seconds: Int) async throws {
    server.serve(["Cache-Control": control])
    let number = await server.screen(lifetime: lifetime.map { .seconds($0) })
    await harness.advance(by: .seconds(seconds - 1))
    #expect(number.phase == .fresh)
    var drawn: LoadPhase?
    let drawing = Task { for await _ in number.changes { drawn = number.phase } }
    defer { drawing.cancel() }
    try await eventually { drawn == .fresh }
    await harness.advance(by: .seconds(1))
    try await eventually { drawn == .stale }
    #expect(server.reads == 1)
  }

  @Test(arguments: ["appear", "foreground", "network"])
  func onlyAStaleValueOnScreenIsReadAgain(cause: String) async {
    let number = await server.screen()
    func trigger() async {
      switch cause {
      case "appear":
        number.appear()
        number.disappear()
      case "foreground": harness.recovery.probeNow()
      default: harness.connectivity.status = NetworkStatus(interface: .cellular)
      }
      await harness.settle()
    }
    await trigger()
    #expect(number.value == 1)
    await harness.sleep(for: .seconds(3600))
    #expect(number.phase == .stale)
    await trigger()
    #expect(number.value == 2)
    #expect(number.phase == .fresh)
  }

  @Test func whatIsOffScreenWaitsUntilItAppears() async throws {
    let number = await server.screen()
    number.disappear()
    await harness.advance(by: .seconds(61))
    harness.recovery.probeNow()
    server.queue.invalidate(["number"])
    await harness.settle()
    #expect(server.reads == 1)
    let visit = Task { await number.stayVisible() }
    try await eventually { number.value == 2 }
    #expect(number.phase == .fresh)
    visit.cancel()
    await visit.value
    server.queue.invalidate(["number"])
    await harness.settle()
    #expect(server.reads == 2)
  }

  @Test(arguments: [(299, 1), (301, nil)])
  func anUnusedValueIsKeptForFiveMinutes(seconds: Int, kept: Int?) async {
    _ = await server.screen()
    await harness.advance(by: .seconds(seconds))
    let again = Loadable(server.number, on: server.queue)
    again.appear()
    #expect(again.value == kept)
  }

  @Test func theLastScreenToGoCancelsTheRequestAndLetsTheQueueGo() async throws {
    harness.transport.script { _ in try await ScriptedTransport.stall() }
    var queue: CommandQueue? = harness.makeQueue()
    let isGone = { [weak queue] in queue == nil }
    var screens = try (0..<2).map { _ in Loadable(server.number, on: try #require(queue)) }
    for screen in screens { screen.appear() }
    screens.removeLast()
    await harness.settle()
    #expect(queue?.activityCount == 1)
    screens = []
    await harness.settle()
    #expect(queue?.activityCount == 0)
    queue = nil
    try await eventually(isGone)
  }

  @Test(arguments: [false, true])
  func theNextAccountNeverSeesTheLastOnesValue(isOldScreenGone: Bool) async throws {
    var old: Loadable<Int>? = await server.screen()
    if isOldScreenGone { old = nil }
    await harness.settle()
    server.serve(behind: Gate())
    try await server.authenticator.signIn(.bearer("b", account: "B"))
    #expect(old?.value == nil)
    let new = Loadable(server.number, on: server.queue)
    new.appear()
    #expect(new.value == nil)
    #expect(old?.value == nil)
  }

  @Test func aCommandThatWritesIsNeverSharedOrSentAgainUnasked() async {
    harness.transport.script { _ in .json("7") }
    let order = Request<Int>.post("/orders").with { $0.topics = ["orders"] }
    let screens = [Loadable(order, on: server.queue), Loadable(order, on: server.queue)]
    for screen in screens {
      screen.pollInterval = .seconds(1)
      screen.appear()
    }
    await harness.advance(by: .seconds(3600))
    server.queue.invalidate(["orders"])
    harness.recovery.probeNow()
    for screen in screens { screen.load() }
    await harness.settle()
    #expect(harness.writeCount == 2)
    #expect(screens.map(\.phase) == [.fresh, .fresh])
  }

  @Test(arguments: [LoadPhase.loading, .fresh, .stale, .failed])
  func aPreviewStaysInItsPhase(phase: LoadPhase) async {
    let value: Int? = phase == .fresh || phase == .stale ? 7 : nil
    let preview = Loadable(preview: value, phase: phase, age: .seconds(90))
    preview.appear()
    await preview.refresh()
    #expect(preview.phase == phase)
    #expect(preview.value == value)
    #expect(preview.age == value.map { _ in .seconds(90) })
    #expect((preview.failure != nil) == (phase == .failed))
  }

  @Test func aPreviewOfAListShowsStatusesAndRefusesWrites() async {
    let notes = [Note(id: 1, text: "Milk"), Note(id: 2, text: "Tea")]
    let list = Loadable(preview: RowList(notes, statuses: [2: .refused]))
    #expect(list.value?.map(\.status) == [.saved, .refused])
    await #expect(throws: CommandFailure.self) { try await list.send(Add(text: "Bread")) }
  }
}
