#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverOutbox
import TideoverSupport
import TideoverTesting

/// The outbox in an app that is suspended, on a device that is locked.
@Suite(.timeLimit(.minutes(2)))
struct SuspensionTests {
  private let folder: Folder
  private let phone: FakePhone = FakePhone { _ in .json("7") }

  init() throws { folder = try Folder() }

  private func open(on app: Harness) async throws -> Outbox {
    try await Outbox(at: folder["outbox"], queue: app.makeQueue(), kinds: [Pay.self])
  }

  private func suspendWithAnEntryWaiting() async throws -> (Harness, Outbox) {
    phone.server.script { _ in throw TransportError.refused }
    let app = phone.launch()
    let outbox = try await open(on: app)
    try await outbox.pay("a")
    await app.advance(by: .seconds(30))
    await phone.suspendApp()
    return (app, outbox)
  }

  @Test func anIdleStoreIsClosedAndLetsTheAppSleep() async throws {
    let app = phone.launch()
    let outbox = try await open(on: app)
    try await outbox.pay("a")
    await app.settle()
    #expect(folder.openFiles.contains("outbox") && phone.isKeepingAppAwake)
    await app.advance(by: .seconds(5))
    #expect(folder.openFiles.isEmpty && !phone.isKeepingAppAwake)
    #expect(try await outbox.states() == ["a": .succeeded])
  }

  @Test func noLockIsHeldOrTakenFromTheEndOfTimeUntilTheAppRunsAgain() async throws {
    let app = phone.launch()
    let outbox = try await open(on: app)
    try await outbox.pay("a")
    await phone.suspendApp()
    #expect(folder.openFiles.isEmpty && !phone.isKeepingAppAwake)
    let isStored = Locked(false)
    app.recovery.tracker.start { isStored.exchange((try? await outbox.pay("b")) != nil) }
    await app.advance(by: .seconds(2))
    #expect(folder.openFiles.isEmpty && !isStored.current)
    await phone.resumeApp(after: .seconds(600))
    #expect(isStored.current)
    #expect(try await outbox.states() == ["a": .succeeded, "b": .succeeded])
  }

  @Test func waitingEntriesAreFreedForAnExtensionAndNeverSentTwice() async throws {
    let (app, outbox) = try await suspendWithAnEntryWaiting()

    // The extension's clock does not move, so it cannot be waiting for the app to seem silent.
    let other = Harness { _ in .json("7") }
    let shared = try await Outbox(at: folder["outbox"], queue: other.makeQueue(), kinds: [Pay.self]) {
      $0.sendsAutomatically = false
    }
    try await shared.drain()
    await shared.close()
    #expect(other.writeCount == 1)

    phone.server.script { _ in .json("7") }
    let before = app.writeCount
    await phone.resumeApp(after: .seconds(60))
    await app.advance(by: .seconds(60))
    #expect(try await outbox.states() == ["a": .succeeded] && app.writeCount == before)
  }

  @Test func freedEntriesAreTakenBackOnReturn() async throws {
    let (app, outbox) = try await suspendWithAnEntryWaiting()
    phone.server.script { _ in .json("7") }
    let before = app.writeCount
    await phone.resumeApp(after: .seconds(60))
    await app.advance(by: .seconds(5))
    #expect(try await outbox.states() == ["a": .succeeded] && app.writeCount == before + 1)
  }

  @Test(arguments: [false, true])
  func aLaunchOnALockedDeviceWaitsForItsStore(allowsOpening: Bool) async throws {
    phone.server.script { _ in throw TransportError.refused }
    try await open(on: phone.launch()).pay("a")
    await phone.killApp()
    phone.server.script { _ in .json("7") }
    let protection = DataProtection(folder, allowsOpening: allowsOpening)
    let app = phone.launch()
    let opened = Locked<Result<Outbox, any Error>?>(nil)
    app.recovery.tracker.start { opened.exchange(await Result { try await open(on: app) }) }
    await app.advance(by: .seconds(120))
    #expect(opened.current == nil)
    protection.unlock()
    await app.advance(by: .seconds(2))
    #expect(try await opened.current?.get().states() == ["a": .succeeded])
  }

  @Test func aResultThatComesWhileTheDeviceIsLockedIsRecordedAfterwards() async throws {
    let gate = Gate()
    phone.server.script { _ in
      try await gate.wait()
      return .json("7")
    }
    let app = phone.launch()
    let outbox = try await open(on: app)
    try await outbox.pay("a")
    await phone.suspendApp()
    let protection = DataProtection(folder)
    await phone.wakeApp()
    gate.open()
    let isStored = Locked(false)
    app.recovery.tracker.start { isStored.exchange((try? await outbox.pay("b")) != nil) }
    await app.advance(by: .seconds(120))
    #expect(!isStored.current)
    protection.unlock()
    await app.advance(by: .seconds(2))
    #expect(try await outbox.states() == ["a": .succeeded, "b": .succeeded] && app.writeCount == 2)
  }

  @Test func theWaitForAnUnlockCanBeCancelled() async throws {
    await (try await open(on: phone.launch())).close()
    let protection = DataProtection(folder)
    let app = phone.launch()
    let opened = Locked<Result<Outbox, any Error>?>(nil)
    let opening = app.recovery.tracker.start { opened.exchange(await Result { try await open(on: app) }) }
    await app.settle()
    opening.cancel()
    await app.advance(by: .seconds(2))
    #expect(throws: CancellationError.self) { try opened.current?.get() }
    protection.unlock()
  }

  @Test func whereNothingUnlocksARefusedStoreIsAnErrorAndNotCalledDamaged() async throws {
    await (try await open(on: Harness())).close()
    let protection = DataProtection(folder, allowsOpening: true)
    let failure = try await #require(throws: CommandFailure.self) { try await open(on: Harness()) }
    #expect(failure.message.hasSuffix("is barred by the system."))
    protection.unlock()
  }
}
#endif
