import Foundation
import NotesKit
import TideoverUI

/// What a person sees at one moment.
struct Screen: Encodable, Equatable {
  struct Row: Encodable, Equatable {
    let row: String
    let text: String
    let likes: Int
    let comments: Int
    let status: String
  }

  let phase: String
  let hasMore: Bool
  let rows: [Row]

  @MainActor
  init(_ list: Loadable<RowList<Note>>) {
    phase = "\(list.phase)"
    hasMore = list.value?.hasMore == true
    rows = (list.value ?? []).map {
      Row(row: "\($0.id)", text: $0.text, likes: $0.likes, comments: $0.comments, status: "\($0.status)")
    }
  }

  var json: String { String(decoding: (try? JSONEncoder().encode(self)) ?? Data(), as: UTF8.self) }

  var drawing: String {
    let lines = rows.map { row in
      let name = row.row + String(repeating: " ", count: max(6 - row.row.count, 1))
      // Someone else's text must not steer this terminal.
      let text = row.text.unicodeScalars.map { $0.properties.generalCategory == .control ? " " : String($0) }.joined()
      let status = row.status == "saved" ? "" : "  [\(row.status)]"
      return "  \(name)\(text)  (\(row.likes) likes, \(row.comments) comments)\(status)"
    }
    return (["", "Notes: \(phase)"] + lines + (hasMore ? ["  …more"] : [])).joined(separator: "\n")
  }
}
