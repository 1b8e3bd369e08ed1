import Foundation
import TestSupport
import Tideover
import TideoverTesting

/// A server of notes, newest first. It honours keys, pages by offset, and refuses the word "Forbidden".
struct NoteServer {
  var notes: [Note] = []
  var pageSize: Int = 100
  /// The tokens of the likes and comments that were applied, once for each time.
  private(set) var counted: [String] = []
  /// Every text that each note has had, by its name.
  private(set) var texts: [String: [String]] = [:]
  private(set) var added: [String] = []
  /// The names of the notes whose edits were answered with 412.
  private(set) var conflicts: Set<String> = []

  private var replies: [String: HTTPResponse] = [:]

  init(_ texts: [String]) { for text in texts.reversed() { add(text) } }

  mutating func answer(_ request: HTTPRequest) -> HTTPResponse {
    guard request.method.isWrite else { return read(request) }
    guard let key = request.headers["Idempotency-Key"] else { return write(request) }
    let reply = replies[key] ?? write(request)
    replies[key] = reply
    replies[key]?.headers["Idempotent-Replayed"] = "true"
    return reply
  }

  @discardableResult
  mutating func add(_ text: String) -> Note {
    let note = Note(id: added.count + 1, text: text)
    notes.insert(note, at: 0)
    added.append(note.name)
    texts[note.name] = [text]
    return note
  }

  /// Edits the note whose name the text starts with.
  mutating func edit(_ text: String) {
    guard let index = notes.firstIndex(where: { $0.name == Note(text: text).name }) else { return }
    notes[index].text = text
    notes[index].version += 1
    texts[notes[index].name]?.append(text)
  }

  private func read(_ request: HTTPRequest) -> HTTPResponse {
    if let note = notes.first(where: { request.path == "/notes/\($0.id)" }) { return .encoded(note) }
    let start = Int(request.url.split(separator: "=").last ?? "") ?? 0
    var reply = HTTPResponse.encoded(Array(notes.dropFirst(start).prefix(pageSize)))
    reply.headers["Cache-Control"] = "no-cache"
    if start + pageSize < notes.count { reply.headers["Link"] = "<?from=\(start + pageSize)>; rel=next" }
    return reply
  }

  private mutating func write(_ request: HTTPRequest) -> HTTPResponse {
    let path = request.path.split(separator: "/")
    let text = request.bodyText
    guard !text.contains("Forbidden") else { return .status(422) }
    guard path.count > 1 else { return .encoded(add(text), status: 201) }
    guard let index = notes.firstIndex(where: { $0.id == Int(path[1]) }) else {
      return .status(request.method == .delete ? 204 : 404)
    }
    if request.method == .patch {
      guard request.headers["If-Match"] == "\(notes[index].version)" else {
        conflicts.insert(notes[index].name)
        return .encoded(notes[index], status: 412)
      }
      edit(text)
      return .encoded(notes[index])
    }
    if request.method == .delete {
      notes.remove(at: index)
    } else {
      notes[index].count(isLike: path.last == "likes")
      counted.append(text)
    }
    return .status(204)
  }
}

extension HTTPResponse {
  static func encoded(_ value: some Encodable, status: Int = 200) -> HTTPResponse {
    HTTPResponse(status: status, body: (try? JSONEncoder().encode(value)) ?? Data())
  }
}
