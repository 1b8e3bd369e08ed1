import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

@testable import TideoverUI

/// Random writes, reads, faults and relaunches, with every state of the screen held to `ScreenRules`.
@MainActor
struct ScreenPropertyTests {
  /// `TIDEOVER_SCREEN_SEEDS=2000` runs more.
  @Test func noWriteIsDoubledUndoneOrLost() async throws {
    let count = ProcessInfo.processInfo.environment["TIDEOVER_SCREEN_SEEDS"].flatMap { UInt64($0) } ?? 40
    var statuses: Set<WriteStatus> = []
    for seed in 0..<count {
      let day = try RandomDay(seed: seed)
      try await day.run(steps: 120)
      statuses.formUnion(day.statusesSeen)
    }
    #expect(statuses == [.saved, .waiting, .refused, .inDoubt])
  }
}

/// One seed's run. Every request stays in the air until a step lets the server act on it, and another its reply arrive.
@MainActor
private final class RandomDay {
  private struct Flight {
    let request: HTTPRequest
    let arrival: Promise<HTTPResponse>
    var reply: HTTPResponse?
  }

  private(set) var statusesSeen: Set<WriteStatus> = []

  private let seed: UInt64
  private let phone: NotesPhone
  private let flights: Locked<[Flight]> = Locked([])
  private var random: SeededRandom
  private var rules: ScreenRules
  private var serial: Int = 0
  private var editedByOthers: Set<String> = []
  private var hasReadThisLaunch: Bool = false
  private var story: [String] = []

  init(seed: UInt64) throws {
    self.seed = seed
    random = SeededRandom(seed: seed)
    rules = ScreenRules(showsEverything: seed % 3 != 0)
    phone = try NotesPhone("A", "B", "C", "D")
    if !rules.showsEverything { phone.server.withLock { $0.pageSize = 3 } }
    phone.harness.transport.script { [flights] request in
      guard request.method != .options else { return .ok }
      let arrival = Promise<HTTPResponse>()
      flights.append(Flight(request: request, arrival: arrival))
      return try await arrival.valueUnlessCancelled()
    }
  }

  func run(steps: Int) async throws {
    try await launch()
    for _ in 0..<steps {
      try await step()
      await phone.harness.settle()
      try verify()
    }
    try await calmDown()
    let server = phone.server.current
    #expect(phone.rows.map(\.value) == server.notes, "seed \(seed)")
    #expect(Set(server.counted).count == server.counted.count, "seed \(seed): a like or a comment landed twice")
    #expect(Set(server.added).count == server.added.count, "seed \(seed): a note was added twice")
    #expect(server.conflicts.isSubset(of: editedByOthers), "seed \(seed): own edits conflicted: \(story)")
    #expect(try await phone.outbox.entries().map(\.kind) == [], "seed \(seed)")
    await phone.quit()
  }

  private func verify() throws {
    look(at: try phone.list)
    if let violation = rules.violation {
      throw TestFailure("seed \(seed): \(violation). \(phone.screen) after \(story)")
    }
  }

  private func look(at list: NoteList) {
    rules.check(list, against: phone.server.current)
    statusesSeen.formUnion(list.value?.map(\.status) ?? [])
    #expect(hasReadThisLaunch || list.phase != .fresh, "seed \(seed): fresh with no read")
  }

  private func launch() async throws {
    await phone.quit()
    rules.relaunched()
    hasReadThisLaunch = false
    try await phone.launch { list in
      look(at: list)
      let viewer = try #require(list.viewer)
      viewer.onChange = { [render = viewer.onChange, weak list, unowned self] in
        render()
        if let list { look(at: list) }
      }
    }
  }

  private func step() async throws {
    serial += 1
    switch Int.random(in: 0..<100, using: &random) {
    case 0..<52: moveFlight()
    case 52..<80: try await act()
    case 80..<86:
      story.append("refresh")
      try await refresh()
    case 86..<88: try phone.list.loadMore()
    case 88..<91:
      guard let name = phone.server.current.notes.randomElement(using: &random)?.name else { return }
      story.append("they edit \(name)")
      editedByOthers.insert(name)
      phone.server.withLock { $0.edit("\(name) theirs \(serial)") }
    case 91..<97: await phone.harness.advance(by: .seconds(Int.random(in: 1...8, using: &random)))
    default:
      story.append("relaunch")
      try await launch()
    }
  }

  /// It does not wait for the read, which may itself be waiting for the clock.
  private func refresh() async throws {
    phone.harness.recovery.tracker.startOnMainActor { [list = try phone.list] in await list.refresh(patience: .zero) }
    await phone.harness.advance(by: .milliseconds(1))
  }

  /// The server may still act on a request that the app has given up.
  private func moveFlight() {
    guard let index = flights.current.indices.randomElement(using: &random) else { return }
    let flight = flights.current[index]
    let hasFault = Int.random(in: 0..<5, using: &random) == 0
    story.append(
      "\(flight.reply == nil ? "act" : "reply")\(hasFault ? " fails" : "") \(flight.request.method) \(flight.request.path)"
    )
    guard flight.reply != nil || hasFault else {
      let reply = phone.server.withLock { $0.answer(flight.request) }
      return flights.withLock { $0[index].reply = reply }
    }
    flights.withLock { _ = $0.remove(at: index) }
    if let reply = flight.reply {
      if !hasFault, flight.request.method == .get { hasReadThisLaunch = true }
      return flight.arrival.resolve(hasFault ? .failure(TransportError.lostReply) : .success(reply))
    }
    let faults: [Result<HTTPResponse, any Error>] = [
      .failure(TransportError.refused), .failure(TransportError.lostReply), .success(.status(429)),
      .success(.status(503)),
    ]
    flight.arrival.resolve(faults[Int.random(in: faults.indices, using: &random)])
  }

  private func act() async throws {
    let list = try phone.list
    let tail = Int.random(in: 0..<8, using: &random) == 0 ? " Forbidden" : ""
    let choice = Int.random(in: 0..<14, using: &random)
    guard choice > 1, let row = phone.rows.randomElement(using: &random) else {
      let text = "N\(serial)" + tail
      story.append("add \(text)")
      rules.willChange("N\(serial)")
      try await list.send(Add(text: text))
      return rules.didType(text)
    }
    let name = row.value.name
    story.append("\(choice) on \(name)")
    rules.willChange(name)
    switch choice {
    case 2...5:
      let text = "\(name) mine \(serial)" + tail
      try await list.edit(row.id) { Edit(note: $0, text: text) }
      rules.didType(text)
    case 6...10:
      let token = "\(serial)" + tail
      try await list.send(to: row.id) { Count(note: $0, isLike: choice < 9, token: token) }
      rules.didCount(token, on: name, isLike: choice < 9)
    case 11:
      try await list.remove(row.id) { Delete(note: $0) }
      rules.didDelete(name)
    case 12 where row.writes.contains { $0.command is Edit && $0.status == .refused }:
      try await list.keep(row.id) { Edit(note: $0, text: row.text) }
      rules.didType(row.text)
    default:
      try await drop(row)
    }
  }

  private func drop(_ row: RowList<Note>.Row) async throws {
    rules.willChange(row.value.name)
    try await phone.list.drop(row.id)
    let after = phone.rows.first { $0.id == row.id }
    let isTyped = after?.writes.contains { $0.command is Edit || $0.command is Add } == true
    rules.didDrop(row.value.name, isRowGone: after == nil, remaining: isTyped ? after?.text : nil)
  }

  /// Mends the network, gives up what is in trouble, and reads every page.
  private func calmDown() async throws {
    phone.connect()
    hasReadThisLaunch = true
    for flight in flights.exchange([]) { flight.arrival.fail(TransportError.lostReply) }
    for _ in 0..<60 where try !phone.list.writes.isEmpty {
      try phone.list.loadMore()
      await phone.harness.advance(by: .seconds(10))
      for row in phone.rows where row.status >= .refused { try await drop(row) }
      try await refresh()
      try verify()
    }
    try await refresh()
    for _ in 0..<60 where try phone.list.value?.hasMore == true {
      try phone.list.loadMore()
      await phone.harness.settle()
    }
    try verify()
  }
}
