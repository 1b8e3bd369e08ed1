import Foundation
import TestSupport
import Testing
import Tideover
import TideoverOutbox
import TideoverTesting

@Suite(.timeLimit(.minutes(2)))
struct BackgroundDrainTests {
  private static let identifier: String = "com.example.outbox"

  private let folder: Folder
  private let phone: FakePhone = FakePhone { _ in throw TransportError.offline }

  init() throws { folder = try Folder() }

  private func launch(isAutomatic: Bool = true, auth: Authenticator? = nil) async throws -> (Harness, Outbox) {
    let app = phone.launch()
    let queue = app.makeQueue { $0.authenticator = auth }
    let outbox = try await Outbox(at: folder["outbox"], queue: queue, kinds: [Pay.self]) {
      $0.sendsAutomatically = isAutomatic
    }
    #expect(Outbox.drainInBackground(as: Self.identifier, on: app.recovery) { outbox })
    await app.settle()
    return (app, outbox)
  }

  @Test(arguments: [false, true])
  func aRunIsAskedForOnlyWhileEntriesArePending(isAutomatic: Bool) async throws {
    var (app, outbox) = try await launch(isAutomatic: isAutomatic)
    #expect(phone.scheduledTasks.isEmpty)
    try await outbox.pay("a")
    await phone.killApp()
    #expect(phone.scheduledTasks == [Self.identifier])

    (app, outbox) = try await launch(isAutomatic: isAutomatic)
    let run = try #require(await phone.runScheduledTask(Self.identifier))
    #expect(run.succeeded == nil && phone.scheduledTasks == [Self.identifier])
    phone.server.script { _ in .json("7") }
    await app.advance(by: .seconds(30))
    #expect(try await outbox.states() == ["a": .succeeded])
    #expect(run.succeeded == true && phone.scheduledTasks.isEmpty)
  }

  @Test(arguments: [false, true])
  func aRunStopsWhenItsTimeEndsAndAsksForAnother(isAutomatic: Bool) async throws {
    let (app, outbox) = try await launch(isAutomatic: isAutomatic)
    try await outbox.pay("a")
    await phone.suspendApp()
    let run = try #require(await phone.runScheduledTask(Self.identifier))
    await app.advance(by: .seconds(25))
    run.expire()
    try await eventually { run.succeeded == false }
    let entry = try await outbox.entry("a")
    #expect(entry?.state == .pending && entry?.isInDoubt == false && phone.scheduledTasks == [Self.identifier])
  }

  #if os(Linux)
  /// A run lasts for minutes, and an activity for half of one.
  @Test func aRunThatOutlastsItsActivityEndsWithNoLock() async throws {
    let (app, outbox) = try await launch()
    try await outbox.pay("a")
    let run = try #require(await phone.runScheduledTask(Self.identifier))
    // The clock goes on, so this only ends the activity and refuses the next.
    await phone.suspendApp()
    await app.advance(by: .seconds(25))
    #expect(!folder.openFiles.isEmpty)
    run.expire()
    try await eventually { run.succeeded == false }
    #expect(folder.openFiles.isEmpty)
  }
  #endif

  @Test func aRunIsCompletedEvenIfTheOutboxNeverOpens() async throws {
    try await launch().1.pay("a")
    await phone.killApp()
    let app = phone.launch()
    Outbox.drainInBackground(as: Self.identifier, on: app.recovery) {
      // It ignores cancellation, as awaiting another task's value does.
      try await Task { try await Gate().wait() }.value
      throw CancellationError()
    }
    let run = try #require(await phone.runScheduledTask(Self.identifier))
    run.expire()
    await app.advance(by: .seconds(3))
    #expect(run.succeeded == false && phone.scheduledTasks == [Self.identifier])
  }

  @Test func entriesThatCannotGoAskForNoRun() async throws {
    let auth = Authenticator(for: Harness.baseURL)
    try await auth.signIn(.bearer("t", account: "ann"))
    let (app, outbox) = try await launch(auth: auth)
    try await outbox.pay("a")
    try await auth.signOut()
    await app.settle()
    #expect(phone.scheduledTasks.isEmpty)
    try await auth.signIn(.bearer("t", account: "ann"))
    await app.settle()
    #expect(phone.scheduledTasks == [Self.identifier])
    try await outbox.discard("a")
    await app.settle()
    #expect(phone.scheduledTasks.isEmpty)
  }

  @Test func aSecondRegistrationIsRefusedAndSoIsOneWithNoScheduler() async throws {
    let (app, outbox) = try await launch()
    #expect(!Outbox.drainInBackground(as: Self.identifier, on: app.recovery) { outbox })
    #expect(!Outbox.drainInBackground(as: Self.identifier, on: Harness().recovery) { outbox })
  }
}
