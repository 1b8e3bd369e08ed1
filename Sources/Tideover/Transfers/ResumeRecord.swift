import Foundation
import TideoverSupport

/// Which version of which resource a partial file holds. Its coded form is stored beside that file.
struct ResumeRecord: Codable, Equatable, Sendable {
  var version: Int = 1
  /// Fingerprints of the request's URL and account, and of the path that finally answered.
  var source: String
  var answeredBy: String
  /// A fingerprint of the account alone, for erasing its downloads.
  var owner: String?
  var entityTag: String?
  var lastModified: String?
  var size: Int?

  init(_ head: HTTPResponse, source: String, size: Int?) {
    self.source = source
    self.size = size
    answeredBy = String((head.finalURL ?? "").cutAtQuery.path).fingerprint
    guard !head.isEncoded else { return }
    // Only a strong validator promises the same bytes (RFC 9110, section 13.1.5).
    if let tag = head.headers["ETag"] {
      if !tag.hasPrefix("W/") { entityTag = tag }
    } else if let text = head.headers["Last-Modified"], let date = Date(httpDate: text) {
      let age = (head.headers["Date"].flatMap(Date.init(httpDate:)) ?? Date()).timeIntervalSince(date)
      if age >= 1 { lastModified = text }
    }
  }

  static func owner(_ account: String?) -> String { account?.fingerprint ?? "" }

  /// The value for `If-Range`, or nil if there is no safe way to resume.
  var validator: String? { (entityTag ?? lastModified).flatMap { $0.utf8.contains(where: \.isControl) ? nil : $0 } }

  /// Whether a 206 is of this same version. Some servers ignore `If-Range`, so their word is not enough.
  func isContinued(by head: HTTPResponse, _ range: ContentRange) -> Bool {
    let isSameVersion =
      entityTag.map { $0 == head.headers["ETag"] } ?? (head.headers["Last-Modified"] ?? lastModified == lastModified)
    let isSameSize = size == nil ? range.size != nil : range.size ?? size == size
    return isSameVersion && isSameSize && !head.isEncoded
      && ResumeRecord(head, source: source, size: nil).answeredBy == answeredBy
  }
}

/// A `Content-Range` of bytes.
struct ContentRange: Equatable {
  let bytes: Range<Int>
  let size: Int?

  init?(_ text: String?) {
    guard let text = text?.lowercased(), text.hasPrefix("bytes") else { return nil }
    let parts = text.dropFirst(6).split(omittingEmptySubsequences: false) { $0 == "-" || $0 == "/" }.map(
      \.withoutBlanks)
    guard parts.count == 3, let first = Int(parts[0]), let last = Int(parts[1]), first <= last else { return nil }
    size = Int(parts[2])
    guard size != nil || parts[2] == "*", last < size ?? .max else { return nil }
    bytes = first..<last + 1
  }
}
