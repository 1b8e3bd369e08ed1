import Foundation
import Tideover
import TideoverCache
import TideoverLive
import TideoverOutbox
import TideoverUI

/// The one screen, for any front end.
@MainActor
public struct NotesModel {
  /// A note on screen.
  public typealias Row = RowList<Note>.Row

  /// What runs the requests.
  public let queue: CommandQueue
  /// The writes that have not been sent yet.
  public let outbox: Outbox
  /// The notes.
  public let list: Loadable<RowList<Note>>

  /// Reloads the list when someone else changes a note.
  private let events: Registration

  /// Opens the outbox and the cache in `folder`, and shows what the last launch left there.
  public init(server: URL, folder: URL) async throws {
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    queue = CommandQueue(baseURL: server) { $0.cache = HTTPCache(folder: folder.appendingPathComponent("cache")) }
    let kinds: [any DurableCommand.Type] = [AddNote.self, EditNote.self, AddComment.self, Like.self, DeleteNote.self]
    outbox = try await Outbox(at: folder.appendingPathComponent("outbox"), queue: queue, kinds: kinds)
    let notes = Request<[Note]>.get("/notes").with { $0 = .notes() }
    list = Loadable(pages: .linked(notes), on: outbox, lifetime: .seconds(300)) { rows, write in
      switch write {
      case let add as AddNote: rows.prepend(Note(text: add.text)) { $0.text == add.text }
      case let edit as EditNote: rows.edit(edit.note) { $0.text = edit.text }
      case let comment as AddComment: rows.adjust(comment.note) { $0.comments += 1 }
      case let like as Like: rows.adjust(like.note) { $0.likes += 1 }
      case let delete as DeleteNote: rows.remove(delete.note)
      default: break
      }
    }
    events = queue.invalidate(["notes"], onEventsFrom: "/events")
    try await list.restore()
  }

  /// Adds a note.
  public func add(_ text: String) async throws { try await list.send(AddNote(text: text)) }

  /// Changes a note's text.
  public func edit(_ row: Row, to text: String) async throws {
    try await list.edit(row.id) { EditNote(note: $0, text: text) }
  }

  /// Comments on a note.
  public func comment(on row: Row, _ text: String) async throws {
    try await list.send(to: row.id) { AddComment(note: $0, text: text) }
  }

  /// Likes a note.
  public func like(_ row: Row) async throws { try await list.send(to: row.id) { Like(note: $0) } }

  /// Deletes a note.
  public func delete(_ row: Row) async throws { try await list.remove(row.id) { DeleteNote(note: $0) } }

  /// After a conflict, sends the text on screen over the newer version.
  public func keep(_ row: Row) async throws { try await list.keep(row.id) { EditNote(note: $0, text: row.text) } }

  /// Gives up a note's refused or doubtful writes.
  public func drop(_ row: Row) async throws { try await list.drop(row.id) }
}
