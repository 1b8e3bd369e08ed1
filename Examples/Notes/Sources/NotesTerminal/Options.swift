import Foundation

/// A mistake on the command line or in an action.
struct Mistake: LocalizedError {
  let errorDescription: String?

  init(_ message: String) { errorDescription = message }
}

/// The command line.
struct Options {
  static let usage: String = "usage: notes [--server URL --folder DIR] [--json]"

  var server: URL?
  var folder: URL?
  var isJSON: Bool = false

  init(_ arguments: [String]) throws {
    var rest = arguments[...]
    while let flag = rest.popFirst() {
      if flag == "--json" {
        isJSON = true
      } else if flag == "--server", let text = rest.popFirst() {
        server = URL(string: text)
        guard ["http", "https"].contains(server?.scheme) else { throw Mistake("--server needs an http or https URL") }
      } else if flag == "--folder", let path = rest.popFirst() {
        folder = URL(fileURLWithPath: path)
      } else {
        throw Mistake(Self.usage)
      }
    }
    guard (server == nil) == (folder == nil) else { throw Mistake(Self.usage) }
  }
}
