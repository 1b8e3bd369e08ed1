import Foundation
import Tideover

/// The server's notes, and its answer to each request.
struct Notebook {
  private struct Note: Encodable {
    let id: Int
    var text: String
    var likes: Int = 0
    var comments: Int = 0
    var version: Int = 1
  }

  private static let pageSize: Int = 5

  /// Newest first.
  private var notes: [Note] = []
  private var lastID: Int = 0
  private var repliesByKey: [String: HTTPResponse] = [:]

  init(_ texts: [String]) { for text in texts.reversed() { _ = add(text) } }

  mutating func answer(_ request: HTTPRequest) -> HTTPResponse {
    guard request.method != .get else {
      return request.path == "/notes" ? page(for: request) : HTTPResponse(status: 404)
    }
    guard let key = request.headers["Idempotency-Key"] else { return write(request) }
    if var earlier = repliesByKey[key] {
      earlier.headers["Idempotent-Replayed"] = "true"
      return earlier
    }
    let reply = write(request)
    repliesByKey[key] = reply
    return reply
  }

  /// Edits the newest note as someone else would.
  mutating func editAsSomeoneElse() {
    guard !notes.isEmpty else { return }
    notes[0].text += " (changed by someone else)"
    notes[0].version += 1
  }

  private func page(for request: HTTPRequest) -> HTTPResponse {
    let from = URLComponents(string: request.url)?.queryItems?.first { $0.name == "from" }?.value
    let rest = notes.dropFirst(max(from.flatMap(Int.init) ?? 0, 0))
    var reply = Self.json(Array(rest.prefix(Self.pageSize)))
    if rest.count > Self.pageSize {
      reply.headers["Link"] = "</notes?from=\(rest.startIndex + Self.pageSize)>; rel=\"next\""
    }
    reply.headers["Cache-Control"] = "no-cache"
    reply.headers["ETag"] = "\"\(Array(reply.body).hashValue)-\(notes.count)\""
    let isUnchanged = request.headers["If-None-Match"] == reply.headers["ETag"]
    return isUnchanged ? HTTPResponse(status: 304, headers: reply.headers) : reply
  }

  private mutating func write(_ request: HTTPRequest) -> HTTPResponse {
    let path = request.path.split(separator: "/")
    let text = (try? JSONDecoder().decode([String: String].self, from: request.body?.data ?? Data()))?["text"] ?? ""
    guard path.first == "notes" else { return HTTPResponse(status: 404) }
    guard !text.contains("Forbidden") else { return Self.json(["message": "That text is not allowed."], status: 422) }
    if request.method == .post, path.count == 1 { return Self.reply(with: add(text), status: 201) }
    guard let index = notes.firstIndex(where: { "\($0.id)"[...] == path.dropFirst().first }) else {
      return HTTPResponse(status: request.method == .delete ? 204 : 404)
    }
    switch (request.method, path.dropFirst(2).first) {
    case (.patch, nil):
      guard request.headers["If-Match"] == "\"\(notes[index].version)\"" else {
        return Self.reply(with: notes[index], status: 412)
      }
      notes[index].text = text
      notes[index].version += 1
      return Self.reply(with: notes[index], status: 200)
    case (.post, "comments"):
      notes[index].comments += 1
      return HTTPResponse(status: 201)
    case (.post, "likes"): notes[index].likes += 1
    case (.delete, nil): notes.remove(at: index)
    default: return HTTPResponse(status: 405)
    }
    return HTTPResponse(status: 204)
  }

  private mutating func add(_ text: String) -> Note {
    lastID += 1
    notes.insert(Note(id: lastID, text: text), at: 0)
    return notes[0]
  }

  private static func reply(with note: Note, status: Int) -> HTTPResponse {
    var reply = json(note, status: status)
    reply.headers["ETag"] = "\"\(note.version)\""
    return reply
  }

  private static func json(_ value: some Encodable, status: Int = 200) -> HTTPResponse {
    let encoder = JSONEncoder()
    encoder.outputFormatting = .sortedKeys
    let body = (try? encoder.encode(value)) ?? Data()
    return HTTPResponse(status: status, headers: ["Content-Type": "application/json"], body: body)
  }
}
