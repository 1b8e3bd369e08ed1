import Foundation

#if canImport(FoundationXML)
import FoundationXML
#endif

/// One item of the news feed.
public struct Story: Sendable, Hashable {
  /// The headline.
  public fileprivate(set) var title: String = ""
  /// The URL of its picture.
  public fileprivate(set) var picture: String?
}

/// Reads RSS 2.0.
final class FeedReader: NSObject, XMLParserDelegate {
  struct NotAFeed: Error {}

  private var path: [String] = []
  private var isFeed: Bool = false
  private var stories: [Story] = []

  /// Throwing keeps a page that is no feed, such as a hotel's login, from replacing the stored one.
  static func stories(in data: Data) throws -> [Story] {
    let parser = XMLParser(data: data)
    let reader = FeedReader()
    parser.delegate = reader
    guard parser.parse(), reader.isFeed, reader.path.isEmpty else { throw NotAFeed() }
    return reader.stories
  }

  func parser(
    _ parser: XMLParser, didStartElement name: String, namespaceURI: String?, qualifiedName: String?,
    attributes: [String: String]
  ) {
    path.append(name)
    isFeed = isFeed || path == ["rss", "channel"]
    if name == "item" { stories.append(Story()) }
    if path.suffix(2) == ["item", "enclosure"] { stories[stories.count - 1].picture = attributes["url"] }
  }

  func parser(_ parser: XMLParser, foundCharacters text: String) {
    if path.suffix(2) == ["item", "title"] { stories[stories.count - 1].title += text }
  }

  func parser(_ parser: XMLParser, foundCDATA data: Data) {
    self.parser(parser, foundCharacters: String(decoding: data, as: UTF8.self))
  }

  func parser(_ parser: XMLParser, didEndElement name: String, namespaceURI: String?, qualifiedName: String?) {
    _ = path.popLast()
  }
}
