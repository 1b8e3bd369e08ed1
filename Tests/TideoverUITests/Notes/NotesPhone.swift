import Foundation
import TestSupport
import Testing
import Tideover
import TideoverCache
import TideoverOutbox
import TideoverSupport
import TideoverTesting
import TideoverUI

typealias NoteList = Loadable<RowList<Note>>

/// An app with a list of notes, which can be relaunched, and its server.
@MainActor
final class NotesPhone {
  /// Given a request and the way to have the server act on it, it returns the reply.
  typealias Network = @Sendable (HTTPRequest, _ act: @Sendable () -> HTTPResponse) async throws -> HTTPResponse

  static let notes: Request<[Note]> = Request.get("/notes").with { $0.topics = ["notes"] }
  static let kinds: [any DurableCommand.Type] = [Add.self, Edit.self, Count.self, Delete.self]

  let harness: Harness = Harness()
  let server: Locked<NoteServer>
  let folder: Folder
  let authenticator: Authenticator = Authenticator(
    for: Harness.baseURL, store: MemoryCredentialStore(.bearer("a", account: "A")))

  private var app: (outbox: Outbox, list: NoteList)?

  init(_ texts: String...) throws {
    folder = try Folder()
    server = Locked(NoteServer(texts))
    connect()
  }

  var outbox: Outbox { get throws { try #require(app).outbox } }
  var list: NoteList { get throws { try #require(app).list } }
  var rows: [RowList<Note>.Row] { app?.list.value.map(Array.init) ?? [] }
  /// Each row as its text, followed by its likes if it has any, and by its status unless that is `saved`.
  var screen: [String] {
    rows.map { $0.text + ($0.likes > 0 ? " +\($0.likes)" : "") + ($0.status == .saved ? "" : " (\($0.status))") }
  }
  var reads: Int { harness.transport.requests.count { $0.method == .get } }

  func row(_ name: String) throws -> RowList<Note>.RowID { try #require(rows.first { $0.value.name == name }).id }

  func connect(through network: @escaping Network = { _, act in act() }) {
    harness.transport.script { [server] request in
      try await network(request) { server.withLock { $0.answer(request) } }
    }
  }

  func goOffline() { connect { _, _ in throw TransportError.refused } }

  /// Lets the server act on every request, and loses its replies to writes.
  func loseRepliesToWrites() {
    connect { request, act in
      let reply = act()
      if request.method.isWrite { throw TransportError.lostReply }
      return reply
    }
  }

  func openOutbox() async throws -> Outbox {
    let queue = harness.makeQueue { [self] in
      $0.cache = HTTPCache(folder: folder["cache"])
      $0.authenticator = authenticator
    }
    return try await Outbox(at: folder["outbox"], queue: queue, kinds: Self.kinds)
  }

  /// Ends any earlier launch, which leaves its writes in flight in doubt.
  func launch(beforeAppearing prepare: (NoteList) throws -> Void = { _ in }) async throws {
    await quit()
    let outbox = try await openOutbox()
    let list = Loadable(pages: .linked(Self.notes), on: outbox, lifetime: .seconds(300), applying: applyToNotes)
    app = (outbox, list)
    try await list.restore()
    try prepare(list)
    list.appear()
    await harness.settle()
  }

  func quit() async {
    let outbox = app?.outbox
    app = nil
    await harness.settle()
    await outbox?.close()
    await harness.settle()
  }

  func add(_ text: String) async throws {
    try await list.send(Add(text: text))
    await harness.settle()
  }

  func edit(_ text: String) async throws {
    try await list.edit(row(Note(text: text).name)) { Edit(note: $0, text: text) }
    await harness.settle()
  }

  func like(_ name: String) async throws {
    try await list.send(to: row(name)) { Count(note: $0, isLike: true) }
    await harness.settle()
  }

  func delete(_ name: String) async throws {
    try await list.remove(row(name)) { Delete(note: $0) }
    await harness.settle()
  }
}
