import Foundation
import Tideover

/// Writes `--events`: a line for each incident that opens or closes.
struct EventLog: Sendable {
  private let task: Task<Void, Never>

  init(path: String, events: AsyncStream<IncidentEvent>) throws {
    let file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0o666)
    guard file >= 0 else { throw Arguments.cannot("write", path) }
    task = Task {
      func record(_ kind: IncidentKind, isOpen: Bool) {
        let line = Console.jsonLine(["event": isOpen ? "opened" : "closed", "kind": "\(kind)"])
        if !Console.write(line, to: file) { Console.note("tide: \(Arguments.cannot("write", path))") }
      }
      var open: [IncidentKind] = []
      for await event in events {
        record(event.kind, isOpen: event.isOpen)
        if event.isOpen {
          open.append(event.kind)
        } else if let index = open.firstIndex(of: event.kind) {
          open.remove(at: index)
        }
      }
      // The last command's result can arrive a moment before its incident's closing does.
      for kind in open { record(kind, isOpen: false) }
      close(file)
    }
  }

  func finish() async {
    task.cancel()
    await task.value
  }
}
