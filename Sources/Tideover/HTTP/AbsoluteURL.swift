import Foundation
import TideoverSupport

/// A checked http or https URL. It is parsed by bytes, because this runs for every request.
struct AbsoluteURL: Sendable, Hashable {
  private struct Parts {
    let origin: Origin
    let text: String
    /// The offset in `text` of the slash that starts the path.
    let pathStart: Int
    let userInfo: String?
  }

  private let parts: Box<Parts>

  var origin: Origin { parts.value.origin }
  /// The whole URL, without user name, password or fragment.
  var text: String { parts.value.text }
  /// The `user:password` part, still escaped.
  var userInfo: String? { parts.value.userInfo }
  /// The path and query, escaped, starting with a slash.
  var target: String { text.withBytes { String(decoding: $0.part(from: parts.value.pathStart), as: UTF8.self) } }

  /// Parses a whole URL, or a path to append to `base`.
  init(_ text: String, base: AbsoluteURL? = nil) throws {
    parts = Box(try text.withBytes { try Self.parse($0, base: base) })
  }

  static func == (lhs: AbsoluteURL, rhs: AbsoluteURL) -> Bool {
    lhs.text == rhs.text && lhs.userInfo == rhs.userInfo
  }

  func hash(into hasher: inout Hasher) { hasher.combine(text) }

  /// The URL without its query, which may hold secrets.
  var withoutQuery: String { String(text.cutAtQuery.path) }

  /// A number shared by URLs whose paths differ only in identifiers, such as `/users/7` and `/users/8`.
  var endpoint: UInt64 {
    text.withBytes { bytes in
      var hash: UInt64 = 0xCBF2_9CE4_8422_2325
      var atSegmentStart = hash
      var isIdentifier = false
      for byte in bytes.part(from: parts.value.pathStart) {
        if byte == UInt8(ascii: "?") { break }
        if byte == UInt8(ascii: "/") {
          isIdentifier = false
          atSegmentStart = (hash ^ 0x2F) &* 0x100_0000_01B3
        }
        isIdentifier = isIdentifier || byte.isDigit
        hash = isIdentifier ? atSegmentStart : (hash ^ UInt64(byte)) &* 0x100_0000_01B3
      }
      return hash
    }
  }

  private static func parse(_ whole: Bytes, base: AbsoluteURL?) throws -> Parts {
    guard !whole.contains(where: \.isControl) else { throw InvalidRequest("The URL contains a control character.") }
    guard whole.first != 0x20 else { throw InvalidRequest("The URL starts with a space.") }
    let bytes = whole.part(0..<(whole.firstIndex(of: UInt8(ascii: "#")) ?? whole.count))
    let name = bytes.prefix { !$0.isOne(of: "/:?") }
    guard bytes[name.endIndex...].first == UInt8(ascii: ":") else {
      guard let base else {
        throw InvalidRequest("The URL does not start with http:// or https://, and there is no base URL.")
      }
      return withEscaped(bytes, base.appending)
    }
    let scheme = String(decoding: name, as: UTF8.self).lowercased()
    guard scheme == "https" || scheme == "http" else {
      throw InvalidRequest("The URL's scheme is \"\(scheme.prefix(20))\", and only http and https are allowed.")
    }
    guard bytes[name.endIndex...].starts(with: "://".utf8) else { throw InvalidRequest("The URL has no host.") }
    let authority = bytes[(name.endIndex + 3)...].prefix { !$0.isOne(of: "/?") }
    let at = authority.lastIndex(of: UInt8(ascii: "@"))
    let origin = try Origin(isSecure: scheme == "https", authority: at.map { authority[($0 + 1)...] } ?? authority)
    let prefix = origin.description
    let rest = bytes.part(from: authority.endIndex)
    return Parts(
      origin: origin,
      text: prefix + (rest.first == UInt8(ascii: "/") ? "" : "/")
        + withEscaped(rest) { String(decoding: $0, as: UTF8.self) },
      pathStart: prefix.utf8.count, userInfo: at.map { String(decoding: authority[..<$0], as: UTF8.self) })
  }

  /// Joins with exactly one slash, so the base's own path and query are always kept.
  private func appending(_ reference: Bytes) -> Parts {
    let joined = text.withBytes { base in
      String(unsafeUninitializedCapacity: base.count + reference.count + 1) { output in
        var count = 0
        func put(_ bytes: Bytes, after mark: Unicode.Scalar? = nil) {
          guard !bytes.isEmpty else { return }
          if let mark {
            output[count] = UInt8(ascii: mark)
            count = count + 1
          }
          count += UnsafeMutableBufferPointer(rebasing: output[count...]).initialize(fromContentsOf: bytes)
        }
        let (start, baseQuery) = base.cutAtQuery
        let (path, query) = reference.cutAtQuery
        put(!path.isEmpty && start.last == UInt8(ascii: "/") ? start.part(0..<start.count - 1) : start)
        put(path, after: path.first == UInt8(ascii: "/") ? nil : "/")
        put(baseQuery, after: "?")
        put(query, after: baseQuery.isEmpty ? "?" : "&")
        return count
      }
    }
    return Parts(origin: origin, text: joined, pathStart: parts.value.pathStart, userInfo: userInfo)
  }

  /// Escapes what may not stand in a URL, and leaves escapes that are already there.
  private static func withEscaped<Result>(_ bytes: Bytes, _ body: (Bytes) -> Result) -> Result {
    func isAllowed(at index: Int) -> Bool {
      let byte = bytes[index]
      guard byte == UInt8(ascii: "%") else { return byte.isUnreserved || byte.isOne(of: "/?=&:@!$'()*+,;[]") }
      return index + 2 < bytes.count && bytes[index + 1].isHexDigit && bytes[index + 2].isHexDigit
    }
    if bytes.indices.allSatisfy(isAllowed) { return body(bytes) }
    var output: [UInt8] = []
    for index in bytes.indices {
      if isAllowed(at: index) { output.append(bytes[index]) } else { output.appendEscaped(bytes[index]) }
    }
    return output.withUnsafeBufferPointer(body)
  }
}

extension String {
  /// The parts of a URL before and after its question mark.
  var cutAtQuery: (path: Substring, query: Substring) {
    guard let mark = utf8.firstIndex(of: UInt8(ascii: "?")) else { return (self[...], "") }
    return (Substring(utf8[..<mark]), Substring(utf8[mark...].dropFirst()))
  }
}

extension Bytes {
  fileprivate var cutAtQuery: (path: Bytes, query: Bytes) {
    let mark = firstIndex(of: UInt8(ascii: "?")) ?? count
    return (part(0..<mark), part(from: Swift.min(mark + 1, count)))
  }
}
