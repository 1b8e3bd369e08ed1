import Foundation
import TestSupport
import Testing
import Tideover
import TideoverOutbox
import TideoverSQLite
import TideoverTesting

struct StoreFileTests {
  private static let fixture: URL = Folder.project.appendingPathComponent("Tests/Fixtures/outbox-v1")

  private let folder: Folder
  private let harness: Harness = Harness { _ in .json("7") }

  init() throws {
    folder = try Folder()
    for name in ["outbox", "outbox-attachments"] {
      try FileManager.default.copyItem(at: Self.fixture.appendingPathComponent(name), to: folder[name])
    }
  }

  private func open() async throws -> Outbox {
    let auth = Authenticator(for: Harness.baseURL, store: MemoryCredentialStore(.bearer("t", account: "A")))
    return try await Outbox(
      at: folder["outbox"], queue: harness.makeQueue { $0.authenticator = auth }, kinds: [Pay.self]
    ) {
      $0.sendsAutomatically = false
    }
  }

  /// The fixture was left by a process that died with two writes in flight. It must never be regenerated.
  @Test func aVersionOneStoreOpensWhole() async throws {
    let outbox = try await open()
    var states: [String: OutboxEntry.State] = [
      "done": .succeeded, "refused": .failed, "lost": .unknown, "behind": .pending, "inFlight": .unknown,
      "keyedInFlight": .pending, "photo": .pending, "ofB": .pending,
    ]
    #expect(try await outbox.states() == states)
    #expect(try await outbox.output(of: "done", as: Pay.self) == 41)
    #expect(try await outbox.entry("refused")?.failure?.message == "Balance too low")
    try await outbox.resolve("lost", wasApplied: true)
    try await outbox.drain()
    for id in ["lost", "behind", "keyedInFlight", "photo"] { states[id] = .succeeded }
    #expect(try await outbox.states() == states)
    #expect(harness.paths.sorted() == ["/behind", "/keyedInFlight", "/photo"])
    #expect(
      harness.transport.requests.compactMap { $0.headers["Idempotency-Key"] } == [
        "f2071c4c-4553-4d09-b4b1-c3d5577fad84"
      ])
    #expect(harness.transport.requests.first { $0.path == "/photo" }?.body?.count == 5)
  }

  @Test(arguments: ["not an outbox", "another database", "newer version", "damaged", "cut"])
  func aFileThatCannotBeUsedIsNamedAndLeftAlone(kind: String) async throws {
    var bytes = try Data(contentsOf: folder["outbox"])
    var cause = kind
    switch kind {
    case "not an outbox": bytes = Data("notes\n".utf8)
    case "another database": (bytes[68], cause) = (1, "not an outbox")
    case "newer version": bytes[63] = 4
    case "damaged": bytes.replaceSubrange(4096..<8192, with: Data(repeating: 0xAB, count: 4096))
    default: (bytes, cause) = (bytes.prefix(6000), "damaged")
    }
    try folder.write("outbox", bytes)
    let failure = await #expect(throws: CommandFailure.self) { try await open() }
    #expect(failure?.kind == .storage && failure?.message.contains(cause) == true, "\(failure as Any)")
    #expect(try Data(contentsOf: folder["outbox"]) == bytes)
  }
}
