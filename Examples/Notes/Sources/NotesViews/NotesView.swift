#if canImport(SwiftUI)
import NotesKit
import SwiftUI
import TideoverUI

/// The list of notes. Make the model and the presenter once, at launch.
@MainActor
public struct NotesView: View {
  private let model: NotesModel
  private let presenter: RecoveryPresenter
  @ObservedObject private var list: Loadable<RowList<Note>>
  @State private var draft: String = ""
  @State private var problem: String = ""

  /// Makes the view. For the presenter, pass `RecoveryPresenter(queue: model.queue)`.
  public init(_ model: NotesModel, presenter: RecoveryPresenter) {
    self.model = model
    self.presenter = presenter
    list = model.list
  }

  /// The draft, and under it the notes.
  public var body: some View {
    List {
      TextField("A note, an edit or a comment", text: $draft)
      Button("Add") { withDraft(model.add) }.disabled(draft.isEmpty)
      if !problem.isEmpty { Text(problem).foregroundColor(.red) }
      if list.phase == .loading { ProgressView() }
      if list.phase == .stale, let age = list.age { Text(presenter.wording.text(forAge: age)).font(.footnote) }
      if list.phase == .failed, let failure = list.failure { Text(presenter.wording.message(for: failure)) }
      ForEach(list.value ?? [], id: \.id) { note($0) }
      if list.value?.hasMore == true { Button("More") { list.loadMore() } }
    }
    .loads(list)
    .refreshable { await list.refresh() }
    .recoveryPrompts(presenter)
  }

  private func note(_ row: NotesModel.Row) -> some View {
    VStack(alignment: .leading) {
      Text(row.text)
      Text("\(row.likes) likes, \(row.comments) comments, \(row.status)").font(.footnote)
    }
    .contextMenu {
      Button("Like") { attempt { try await model.like(row) } }
      Button("Replace with the draft") { withDraft { try await model.edit(row, to: $0) } }.disabled(draft.isEmpty)
      Button("Comment with the draft") { withDraft { try await model.comment(on: row, $0) } }.disabled(draft.isEmpty)
      if row.status == .refused { Button("Keep my text") { attempt { try await model.keep(row) } } }
      if row.status >= .refused { Button("Give up my change") { attempt { try await model.drop(row) } } }
      Button("Delete", role: .destructive) { attempt { try await model.delete(row) } }
    }
  }

  /// The draft is cleared only once the write is on disk.
  private func withDraft(_ write: @escaping @MainActor (String) async throws -> Void) {
    attempt { [text = draft] in
      try await write(text)
      if draft == text { draft = "" }
    }
  }

  private func attempt(_ write: @escaping @MainActor () async throws -> Void) {
    problem = ""
    Task { do { try await write() } catch { problem = error.localizedDescription } }
  }
}
#endif
