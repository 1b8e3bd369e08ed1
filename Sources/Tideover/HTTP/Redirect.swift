import Foundation

extension AbsoluteURL {
  /// Resolves a `Location` as RFC 3986 does, which is not how a path is appended to a base URL.
  func resolving(_ location: String) throws -> AbsoluteURL {
    guard let resolved = URL(string: location, relativeTo: URL(string: text))?.absoluteString else {
      throw InvalidRequest("Its Location is not a URL.")
    }
    return try AbsoluteURL(resolved)
  }
}

/// The request that a 3xx reply asks for.
final class Redirect: Sendable {
  let request: HTTPRequest
  let url: AbsoluteURL
  /// A 301, 302 or 303 answered a write, which may therefore have been applied. `request` only fetches its result.
  let followsWrite: Bool

  /// Returns nil if the response is no redirect, and throws if it is one that must not be followed.
  init?(_ response: HTTPResponse, to previous: HTTPRequest, at source: AbsoluteURL) throws {
    let keepsMethod = response.status == 307 || response.status == 308
    guard keepsMethod || (301...303).contains(response.status),
      let location = response.headers.values(for: "Location").first, !location.isEmpty
    else { return nil }
    url = try source.resolving(location)
    guard url.origin.isSecure || !source.origin.isSecure else { throw InvalidRequest("It leads from https to http.") }

    var next = previous
    next.url = url.text
    followsWrite = !keepsMethod && previous.method.isWrite
    if followsWrite || (response.status == 303 && previous.method != .head) {
      next.method = .get
      next.body = nil
      next.headers.removeAll { name in
        let name = name.lowercased()
        return name.hasPrefix("content-") || name == "if-match" || name == "if-none-match"
      }
    }
    if url.origin != source.origin { next.headers.removeAll { !HTTPHeaders.isHarmless($0) } }
    request = next
  }
}
