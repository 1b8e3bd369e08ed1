import Foundation

extension JSONEncoder {
  /// A new encoder that gives the same bytes for the same value each time, and leaves slashes unescaped.
  package static func sorted() -> JSONEncoder {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    return encoder
  }
}
