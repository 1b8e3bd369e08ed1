import Foundation

/// An entry's topics as one column keeps them: percent-encoded, with a space after each.
struct TopicList: Sendable {
  /// Nil for no topics.
  let text: String?

  init(text: String?) { self.text = text }

  init(_ topics: Set<String>) {
    let words = topics.map {
      $0.precomposedStringWithCanonicalMapping.addingPercentEncoding(withAllowedCharacters: .alphanumerics) ?? ""
    }
    text = topics.isEmpty ? nil : words.sorted().map { $0 + " " }.joined()
  }

  var words: [Substring] { text?.split(separator: " ", omittingEmptySubsequences: false).dropLast() ?? [] }

  var topics: Set<String> { Set(words.compactMap(\.removingPercentEncoding)) }
}
