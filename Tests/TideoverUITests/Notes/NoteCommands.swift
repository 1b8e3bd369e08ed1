import Tideover
import TideoverOutbox
import TideoverUI

struct Note: Codable, Sendable, Identifiable, Equatable {
  var id: Int = 0
  var text: String
  var likes: Int = 0
  var comments: Int = 0
  var version: Int = 1

  /// The first word of the text, which every edit keeps, so that a test can follow a note across ids and launches.
  var name: String { String(text.prefix { $0 != " " }) }

  mutating func count(isLike: Bool) { if isLike { likes += 1 } else { comments += 1 } }
}

/// The version 3 fixture of the outbox holds commands of these types.
protocol NoteCommand: DurableCommand {
  var isKeyed: Bool { get }
}

extension NoteCommand {
  static var kind: String { "\(Self.self)" }
  var isKeyed: Bool { true }

  var options: CommandOptions {
    var options = CommandOptions(topics: ["notes"])
    if isKeyed { options.idempotency = Idempotency() }
    return options
  }
}

struct Add: NoteCommand {
  typealias Output = Note
  let text: String

  func makeRequest(using coder: Coder) -> HTTPRequest { HTTPRequest(.post, "/notes", body: .text(text)) }
}

struct Edit: NoteCommand {
  typealias Output = Note
  let note: EntryReference<Note>
  let text: String

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    let note = try note.output
    return HTTPRequest(.patch, "/notes/\(note.id)", headers: ["If-Match": "\(note.version)"], body: .text(text))
  }
}

/// A like, which has no key, or a comment. Its token tells it from every other.
struct Count: NoteCommand {
  typealias Output = Void
  let note: EntryReference<Note>
  let isLike: Bool
  var token: String = ""

  var isKeyed: Bool { !isLike }

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    HTTPRequest(.post, "/notes/\(try note.output.id)/\(isLike ? "likes" : "comments")", body: .text(token))
  }
}

struct Delete: NoteCommand {
  typealias Output = Void
  let note: EntryReference<Note>

  var isKeyed: Bool { false }

  func makeRequest(using coder: Coder) throws -> HTTPRequest { HTTPRequest(.delete, "/notes/\(try note.output.id)") }
}

func applyToNotes(_ rows: inout RowChanges<Note>, _ write: any DurableCommand) {
  if let add = write as? Add { rows.prepend(Note(text: add.text)) { $0.text == add.text } }
  if let edit = write as? Edit { rows.edit(edit.note) { $0.text = edit.text } }
  if let count = write as? Count { rows.adjust(count.note) { $0.count(isLike: count.isLike) } }
  if let delete = write as? Delete { rows.remove(delete.note) }
}
