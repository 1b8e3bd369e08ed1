import Foundation
import NotesKit
import NotesServer
import TideoverUI

/// Turns lines of input into calls on the model, and prints the screen whenever it changes.
@MainActor
final class Controller {
  private static let actions: String =
    "add TEXT, edit ROW TEXT, comment ROW TEXT, like ROW, delete ROW, keep ROW, drop ROW, more, refresh"
  private static let troubles: String =
    "down, up, lose (the next write's reply), theirs (someone edits the top note), announce (the server says so)"

  private let model: NotesModel
  private let demo: DemoServer?
  private let isJSON: Bool
  private var shown: Screen?

  init(_ model: NotesModel, demo: DemoServer?, isJSON: Bool) {
    self.model = model
    self.demo = demo
    self.isJSON = isJSON
  }

  /// Returns at the end of the input.
  func run() async {
    if !isJSON { write(help + "\nControl-D quits.", to: .standardOutput) }
    model.list.appear()
    let drawing = Task { for await _ in model.list.changes { draw() } }
    defer { drawing.cancel() }
    for await line in Self.lines() {
      do { try await perform(line) } catch { write("notes: \(error.localizedDescription)", to: .standardError) }
      draw()
    }
  }

  private var help: String { "Actions: \(Self.actions)" + (demo == nil ? "" : "\nTrouble: \(Self.troubles)") }

  private func perform(_ line: String) async throws {
    let (action, rest) = Self.firstWord(of: line)
    let (name, text) = Self.firstWord(of: rest)
    switch action {
    case "": break
    case "add": try await model.add(required(rest))
    case "edit": try await model.edit(row(name), to: required(text))
    case "comment": try await model.comment(on: row(name), required(text))
    case "like": try await model.like(row(name))
    case "delete": try await model.delete(row(name))
    case "keep": try await model.keep(row(name))
    case "drop": try await model.drop(row(name))
    case "more": model.list.loadMore()
    case "refresh": Task { await model.list.refresh() }
    case "down" where demo != nil: demo?.goDown()
    case "up" where demo != nil: try demo?.comeUp()
    case "lose" where demo != nil: demo?.loseNextReply()
    case "theirs" where demo != nil: demo?.editAsSomeoneElse()
    case "announce" where demo != nil: demo?.announceChange()
    default: throw Mistake("\(action.debugDescription) is no action. \(help)")
    }
  }

  private func row(_ name: String) throws -> NotesModel.Row {
    guard let row = model.list.value?.first(where: { "\($0.id)" == name }) else {
      throw Mistake("There is no row \(name.debugDescription).")
    }
    return row
  }

  private func required(_ text: String) throws -> String {
    guard !text.isEmpty else { throw Mistake("The text is missing.") }
    return text
  }

  private func draw() {
    let screen = Screen(model.list)
    guard screen != shown else { return }
    shown = screen
    write(isJSON ? screen.json : screen.drawing, to: .standardOutput)
  }

  private func write(_ text: String, to handle: FileHandle) { try? handle.write(contentsOf: Data((text + "\n").utf8)) }

  private static func firstWord(of text: String) -> (word: String, rest: String) {
    let text = text.unicodeScalars.drop { $0.properties.isWhitespace || $0 == "\u{FEFF}" }
    let word = text.prefix { !$0.properties.isWhitespace }
    return (String(word), String(text[word.endIndex...].drop(while: \.properties.isWhitespace)))
  }

  /// Reading blocks, so it has a thread of its own.
  private nonisolated static func lines() -> AsyncStream<String> {
    AsyncStream { continuation in
      Thread.detachNewThread {
        while let line = readLine() { continuation.yield(line) }
        continuation.finish()
      }
    }
  }
}
