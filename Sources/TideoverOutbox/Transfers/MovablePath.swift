import Foundation

/// A file's path that still leads to it when the app's container has moved, as it does with each update on iOS.
struct MovablePath: Codable, Sendable {
  private let text: String

  init(_ file: URL, home: String = NSHomeDirectory()) {
    // One folder can have several names, as /var and /private/var are on iOS.
    let path = file.deletingLastPathComponent().resolvingSymlinksInPath().appendingPathComponent(file.lastPathComponent)
      .path
    let home = URL(fileURLWithPath: home).resolvingSymlinksInPath().path
    text = path.hasPrefix(home + "/") ? "~" + path.dropFirst(home.count) : path
  }

  init(from decoder: any Decoder) throws { text = try String(from: decoder) }

  func encode(to encoder: any Encoder) throws { try text.encode(to: encoder) }

  func url(home: String = NSHomeDirectory()) -> URL {
    URL(fileURLWithPath: text.hasPrefix("~/") ? home + text.dropFirst() : text)
  }
}
