import Tideover
import TideoverOutbox

/// A note, as the server sends it.
public struct Note: Codable, Sendable, Identifiable {
  /// The server picks it.
  public var id: Int = 0
  /// What the person wrote.
  public var text: String
  /// How often it was liked.
  public var likes: Int = 0
  /// How many comments it has.
  public var comments: Int = 0
  /// It changes only with the text.
  public var version: Int = 0
}

extension CommandOptions {
  /// For everything that reads or changes the list.
  static func notes(keyed: Bool = false) -> CommandOptions {
    var options = CommandOptions(topics: ["notes"])
    options.idempotency = keyed ? Idempotency() : nil
    options.idempotency?.replaysAfterServerError = true
    // This server looks at the key first, so these refusals also show that no earlier attempt was applied.
    options.idempotency?.isReplayedResult = { [404, 412, 422].contains($0.status) }
    return options
  }
}

struct AddNote: DurableCommand {
  typealias Output = Note
  static let kind: String = "add"
  let text: String
  var options: CommandOptions { .notes(keyed: true) }

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    HTTPRequest(.post, "/notes", body: try coder.encode(["text": text]))
  }
}

struct EditNote: DurableCommand {
  typealias Output = Note
  static let kind: String = "edit"
  let note: EntryReference<Note>
  let text: String
  var options: CommandOptions { .notes(keyed: true) }

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    let note = try note.output
    let headers: HTTPHeaders = ["If-Match": "\"\(note.version)\""]
    return HTTPRequest(.patch, "/notes/\(note.id)", headers: headers, body: try coder.encode(["text": text]))
  }
}

struct AddComment: DurableCommand {
  typealias Output = Void
  static let kind: String = "comment"
  let note: EntryReference<Note>
  let text: String
  var options: CommandOptions { .notes(keyed: true) }

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    HTTPRequest(.post, "/notes/\(try note.output.id)/comments", body: try coder.encode(["text": text]))
  }
}

/// The server takes no key for a like, so one whose reply is lost stays in doubt.
struct Like: DurableCommand {
  typealias Output = Void
  static let kind: String = "like"
  let note: EntryReference<Note>
  var options: CommandOptions { .notes() }

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    HTTPRequest(.post, "/notes/\(try note.output.id)/likes")
  }
}

struct DeleteNote: DurableCommand {
  typealias Output = Void
  static let kind: String = "delete"
  let note: EntryReference<Note>
  var options: CommandOptions { .notes() }

  func makeRequest(using coder: Coder) throws -> HTTPRequest { HTTPRequest(.delete, "/notes/\(try note.output.id)") }
}
