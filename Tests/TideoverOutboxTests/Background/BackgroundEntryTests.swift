import Foundation
import TestSupport
import Testing
import Tideover
import TideoverOutbox
import TideoverSupport
import TideoverTesting

/// Entries of an app's own outbox that ask to continue in the background.
@Suite(.timeLimit(.minutes(2)))
struct BackgroundEntryTests {
  private struct Attach: DurableCommand {
    typealias Output = Int

    static let kind: String = "attach"

    var text: String = "hello"
    var isKeyed: Bool = true

    var options: CommandOptions {
      var options = CommandOptions()
      options.continuesInBackground = true
      options.staysOnItsOrigin = true
      if isKeyed { options.idempotency = Idempotency() }
      return options
    }

    func makeRequest(using coder: Coder) -> HTTPRequest { HTTPRequest(.post, "/photo", body: .text(text)) }
  }

  private let app: MediaApp

  init() throws { app = try MediaApp() }

  private func relaunch(session: BackgroundSession? = MediaApp.session) async throws -> Outbox {
    app.launch()
    let outbox = try await Outbox(at: app.folder["outbox"], queue: app.queue, kinds: [Attach.self, Pay.self]) {
      $0.backgroundSession = session
    }
    await app.harness.settle()
    return outbox
  }

  @Test func anEntryKeepsItsPlaceInItsLaneAndItsOutput() async throws {
    var outbox = try await relaunch()
    try await outbox.enqueue(Attach(), id: "photo", lane: "post")
    try await outbox.pay("publish", lane: "post")
    await app.phone.killApp()
    await app.system.finishTasks()
    #expect(app.phone.server.requests.map(\.path) == ["/photo"])
    outbox = try await relaunch()
    #expect(try await outbox.output(of: "photo", as: Attach.self) == 5)
    #expect(try await outbox.states() == ["photo": .succeeded, "publish": .succeeded])
    #expect(app.uploads("photo") == [Data("hello".utf8)] && app.harness.paths == ["/publish"])
    #expect(app.requests("photo").first?.headers["Content-Type"] == "text/plain; charset=utf-8")
  }

  @Test func discardingAnEntryCancelsItsTaskAndSaysThatItMayHaveLanded() async throws {
    let outbox = try await relaunch()
    try await outbox.enqueue(Attach(), id: "photo")
    await app.harness.settle()
    await #expect(throws: CommandFailure.self) { try await outbox.withdraw("photo") }
    #expect(try await outbox.discard("photo").isInDoubt)
    await app.harness.settle()
    #expect(app.system.requests.isEmpty)
  }

  @Test func anEntryThatExpiresLosesItsTask() async throws {
    let outbox = try await relaunch()
    try await outbox.enqueue(Attach(), id: "photo", expiresAfter: .seconds(13 * 3600))
    await app.harness.settle()
    #expect(app.system.requests.count == 1)
    await app.phone.suspendApp()
    await app.phone.resumeApp(after: .seconds(14 * 3600))
    await app.harness.advance(by: .seconds(5))
    #expect(try await outbox.states() == ["photo": .unknown] && app.system.requests.isEmpty)
  }

  @Test func whatCannotContinueIsRefusedByName() async throws {
    func refusal(_ start: () async throws -> Void) async throws -> String {
      try await #require(throws: CommandFailure.self) { try await start() }.detail ?? ""
    }
    var outbox = try await relaunch(session: nil)
    #expect(
      try await refusal { try await outbox.enqueue(Attach()) }
        == "The attach command cannot continue in the background, because its outbox has no backgroundSession.")
    outbox = try await relaunch()
    #expect(try await refusal { try await outbox.enqueue(Attach(isKeyed: false)) }.contains("not repeatable"))
    #expect(
      try await refusal { try await outbox.enqueue(Attach(), expiresAfter: .seconds(60)) }.contains("expires sooner"))
    #expect(try await refusal { try await app.queue.run(Attach()) }.contains("only an outbox entry"))
    #expect(try await outbox.states().isEmpty && app.phone.server.requests.isEmpty)
  }
}
