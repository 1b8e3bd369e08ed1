import Foundation
import TestSupport
import Testing
import Tideover
import TideoverOutbox
import TideoverSupport
import TideoverTesting
import TideoverUI

/// What the store keeps for a screen, and the cases that the property test does not reach.
@MainActor
struct OptimisticTests {
  private let phone: NotesPhone
  private var harness: Harness { phone.harness }

  init() async throws {
    phone = try NotesPhone("Milk", "Tea")
    try await phone.launch()
  }

  private func failReads() { phone.connect { request, act in request.method == .get ? .status(403) : act() } }

  /// One note by itself, with the likes applied to it.
  private func detail(of id: Int) async throws -> Loadable<Note> {
    let request = Request<Note>.get("/notes/\(id)").with { $0.topics = ["notes"] }
    let detail = Loadable(request, on: try phone.outbox) { note, write in if write is Count { note.likes += 1 } }
    try await detail.restore()
    return detail
  }

  @Test func aConfirmedWriteStaysUntilALaterReadHoldsItAndIsThenDiscarded() async throws {
    failReads()
    try await phone.like("Milk")
    try await phone.launch()
    #expect(phone.screen == ["Milk +1", "Tea"])
    #expect(try await phone.outbox.entries().map(\.state) == [.succeeded])
    phone.connect()
    try await phone.list.refresh()
    #expect(phone.screen == ["Milk +1", "Tea"])
    #expect(try await phone.outbox.entries().isEmpty)
  }

  @Test func aWriteThatTheAppEnqueuedItselfShowsAndIsNotDiscarded() async throws {
    phone.goOffline()
    try await phone.outbox.enqueue(Add(text: "Bread"))
    await harness.settle()
    #expect(phone.screen == ["Bread (waiting)", "Milk", "Tea"])
    phone.connect()
    await harness.advance(by: .seconds(10))
    #expect(phone.screen == ["Bread", "Milk", "Tea"])
    #expect(try phone.list.writes.isEmpty)
    #expect(try await phone.outbox.entries().map(\.state) == [.succeeded])
  }

  @Test func aWriteThatTheAppDiscardsEarlyStaysOnScreen() async throws {
    failReads()
    let id = try await phone.outbox.enqueue(Add(text: "Bread"))
    await harness.settle()
    try await phone.outbox.discard(id)
    try await phone.launch()
    #expect(phone.screen == ["Bread", "Milk", "Tea"])
  }

  @Test func aScreenThatWasAwayStillShowsAWriteThatAnotherHasDiscarded() async throws {
    await (try await detail(of: 2)).refresh()
    try await phone.like("Milk")
    #expect(try await phone.outbox.entries().isEmpty)
    try await phone.launch()
    let detail = try await detail(of: 2)
    #expect(detail.value?.likes == 1)
    #expect(detail.phase == .stale)
    await detail.refresh()
    #expect(detail.value?.likes == 1)
  }

  @Test func aWriteFromAnotherProcessShowsAndIsFollowedByARead() async throws {
    let other = try await phone.openOutbox()
    try await other.enqueue(Add(text: "Bread"))
    try await eventually { try phone.screen == ["Bread", "Milk", "Tea"] && phone.list.writes.isEmpty }
    await other.close()
  }

  @Test func aRelaunchIgnoresAReplyThatWasSetAside() async throws {
    let gate = Gate()
    phone.connect { request, act in
      if request.method == .get { try await gate.wait() }
      let reply = act()
      if request.method.isWrite { throw TransportError.lostReply }
      return reply
    }
    try phone.outbox.queue.invalidate(["notes"])
    await harness.settle()
    try await phone.add("Bread")
    gate.open()
    await harness.advance(by: .seconds(4))
    #expect(phone.screen == ["Bread (waiting)", "Milk", "Tea"])
    phone.goOffline()
    try await phone.launch()
    #expect(phone.screen == ["Bread (waiting)", "Milk", "Tea"])
  }

  @Test(arguments: [true, false])
  func anAddThatOutlivesItsKeyShowsOnceAndInDoubt(hasLanded: Bool) async throws {
    if hasLanded { phone.loseRepliesToWrites() } else { phone.connect { _, _ in throw TransportError.lostReply } }
    try await phone.add("Bread")
    await phone.quit()
    await harness.sleep(for: .seconds(2 * 86_400))
    phone.connect()
    try await phone.launch()
    #expect(phone.screen == ["Bread (inDoubt)", "Milk", "Tea"])
    #expect(try phone.list.phase == .fresh)
    let id = try phone.row("Bread")
    try await phone.list.drop(id)
    #expect(phone.screen == (hasLanded ? ["Bread"] : []) + ["Milk", "Tea"])
    #expect(phone.rows.contains { $0.id == id } == hasLanded)
  }

  @Test func aDoubtfulLikeThatIsSentAgainCountsAgain() async throws {
    phone.connect { request, act in
      if request.method.isWrite { throw TransportError.lostReply }
      return act()
    }
    try await phone.like("Milk")
    await harness.advance(by: .seconds(5))
    #expect(phone.screen == ["Milk (inDoubt)", "Tea"])
    phone.goOffline()
    try await phone.outbox.resolve(try #require(phone.list.writes.first).id, wasApplied: false)
    await harness.settle()
    #expect(phone.screen == ["Milk +1 (waiting)", "Tea"])
  }

  @Test func resolvingAsAppliedReadsAgainForAWriteThatLandedLate() async throws {
    phone.connect { request, act in
      if request.method.isWrite { throw TransportError.lostReply }
      return act()
    }
    try await phone.like("Milk")
    await harness.advance(by: .seconds(5))
    phone.server.withLock { $0.notes[0].likes = 1 }
    try await phone.outbox.resolve(try #require(phone.list.writes.first).id, wasApplied: true)
    await harness.settle()
    #expect(phone.screen == ["Milk +1", "Tea"])
    #expect(try await phone.outbox.entries().isEmpty)
  }

  @Test func anEditOfANoteThatSomeoneHasDeletedKeepsItsText() async throws {
    phone.server.withLock { _ = $0.notes.removeLast() }
    try await phone.edit("Tea for two")
    #expect(phone.screen == ["Tea for two (refused)", "Milk"])
    try await phone.list.drop(phone.row("Tea"))
    #expect(phone.screen == ["Milk"])
  }

  @Test func aCorrectedEditTakesThePlaceOfARefusedOne() async throws {
    try await phone.edit("Milk Forbidden")
    try await phone.like("Milk")
    #expect(phone.screen == ["Milk Forbidden +1 (refused)", "Tea"])
    try await phone.edit("Milk allowed")
    #expect(phone.screen == ["Milk allowed +1", "Tea"])
  }

  @Test(arguments: [true, false])
  func onlyKeepOverwritesSomeoneElsesText(readsWork: Bool) async throws {
    if !readsWork { failReads() }
    phone.server.withLock { $0.edit("Milk theirs") }
    try await phone.edit("Milk mine")
    try await phone.edit("Milk still mine")
    #expect(phone.screen == ["Milk still mine (refused)", "Tea"])
    try await phone.list.keep(phone.row("Milk")) { Edit(note: $0, text: "Milk still mine") }
    await harness.settle()
    #expect(phone.screen == ["Milk still mine", "Tea"])
    #expect(phone.server.current.texts["Milk"] == ["Milk", "Milk theirs", "Milk still mine"])
  }

  @Test func editsThatAreMadeAtOnceNeverConflict() async throws {
    let list = try phone.list
    let id = try phone.row("Milk")
    let edits = (1...20).map { number in Task { try await list.edit(id) { Edit(note: $0, text: "Milk \(number)") } } }
    for edit in edits { try await edit.value }
    await harness.settle()
    #expect(phone.screen == ["Milk 20", "Tea"])
    #expect(phone.server.current.conflicts.isEmpty)
  }

  @Test func deletingARowGivesUpItsTroubles() async throws {
    try await phone.add("Forbidden")
    phone.loseRepliesToWrites()
    try await phone.like("Milk")
    phone.connect()
    try await phone.delete("Milk")
    try await phone.delete("Forbidden")
    await harness.advance(by: .seconds(5))
    #expect(phone.screen == ["Tea"])
    #expect(try await phone.outbox.entries().isEmpty)
  }

  @Test func aDoubtThatArisesLaterDoesNotHoldUpADeletion() async throws {
    phone.goOffline()
    try await phone.like("Milk")
    try await phone.delete("Milk")
    phone.connect { request, act in
      if request.method == .post { throw TransportError.lostReply }
      return act()
    }
    await harness.advance(by: .seconds(20))
    #expect(phone.server.current.notes.map(\.text) == ["Tea"])
    #expect(try await phone.outbox.entries().isEmpty)
  }

  @Test func eachAccountHasItsOwnValueAndWritesAndErasingRemovesBoth() async throws {
    phone.goOffline()
    try await phone.add("Bread")
    for (account, screen) in [("B", []), ("A", ["Bread (waiting)", "Milk", "Tea"])] {
      try await phone.authenticator.signIn(.bearer(account, account: account))
      await harness.settle()
      #expect(phone.screen == screen)
    }
    try await phone.outbox.erase(account: "A")
    try await phone.launch()
    #expect(phone.screen == [])
  }

  @Test func aReplyThatForbidsStoringIsNotKept() async throws {
    phone.connect { _, act in
      var reply = act()
      reply.headers["Cache-Control"] = "no-store"
      return reply
    }
    try await phone.list.refresh()
    phone.goOffline()
    try await phone.launch()
    #expect(try phone.list.value == nil)
  }

  @Test(arguments: [(28, 2), (30, 0)])
  func aStoredValueLasts29Days(days: Int, rowCount: Int) async throws {
    await phone.quit()
    await harness.sleep(for: .seconds(days * 86_400))
    phone.goOffline()
    try await phone.launch()
    #expect(phone.rows.count == rowCount)
    #expect(try phone.list.age == (rowCount > 0 ? .seconds(days * 86_400) : nil))
  }

  @Test func aWriteThatCouldNeverShowIsRefusedByName() async throws {
    let other = Loadable(Request<Int>.get("/other").with { $0.topics = ["other"] }, on: try phone.outbox) { _, _ in }
    let failure = await #expect(throws: CommandFailure.self) { try await other.send(Add(text: "Bread")) }
    #expect(failure?.description.contains("Add names none of the topics") == true)
  }

  @Test func anUnusedValueDoesNotKeepItsOutboxOpen() async throws {
    let isGone = { [weak outbox = try phone.outbox] in outbox == nil }
    await phone.quit()
    try await eventually(isGone)
  }
}
