import Foundation
import NotesKit
import NotesServer

do {
  let options = try Options(Array(CommandLine.arguments.dropFirst()))
  if let server = options.server, let folder = options.folder {
    try await Controller(NotesModel(server: server, folder: folder), demo: nil, isJSON: options.isJSON).run()
  } else {
    // This server forgets everything when it ends, so the app's folder goes too.
    let demo = try DemoServer()
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("notes-\(UUID().uuidString)")
    defer { try? FileManager.default.removeItem(at: folder) }
    try await Controller(NotesModel(server: demo.url, folder: folder), demo: demo, isJSON: options.isJSON).run()
  }
} catch {
  FileHandle.standardError.write(Data("notes: \(error.localizedDescription)\n".utf8))
  exit(error is Mistake ? 2 : 1)
}
