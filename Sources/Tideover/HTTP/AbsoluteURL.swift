import Foundation

/// A checked http or https URL. It is parsed by bytes, because this runs for every request.
package struct AbsoluteURL: Sendable, Hashable {
  private typealias Bytes = Slice<UnsafeBufferPointer<UInt8>>

  package let origin: Origin
  /// The path and query, escaped, starting with a slash.
  let target: String
  /// The whole URL, without user name, password or fragment.
  package let text: String
  /// The `user:password` part, still escaped.
  package let userInfo: String?

  /// Parses a whole URL, or a path to append to `base`.
  package init(_ text: String, base: AbsoluteURL? = nil) throws {
    var text = text
    self = try text.withUTF8 { try AbsoluteURL(bytes: $0[...], base: base) }
  }

  private init(origin: Origin, prefix: Substring, target: String, userInfo: String?) {
    self.origin = origin
    self.target = target
    self.text = String(prefix) + target
    self.userInfo = userInfo
  }

  private init(bytes whole: Bytes, base: AbsoluteURL?) throws {
    guard !whole.contains(where: \.isControl) else { throw InvalidRequest("The URL contains a control character.") }
    guard whole.first != 0x20 else { throw InvalidRequest("The URL starts with a space.") }
    let bytes = whole.prefix { $0 != UInt8(ascii: "#") }
    let name = bytes.prefix { !$0.isOne(of: ":/?") }
    guard bytes[name.endIndex...].first == UInt8(ascii: ":") else {
      guard let base else {
        throw InvalidRequest("The URL does not start with http:// or https://, and there is no base URL.")
      }
      self = base.appending(Self.escaped(bytes))
      return
    }
    let scheme = String(decoding: name, as: UTF8.self).lowercased()
    guard scheme == "https" || scheme == "http" else {
      throw InvalidRequest("The URL's scheme is \"\(scheme.prefix(20))\", and only http and https are allowed.")
    }
    guard bytes[name.endIndex...].starts(with: "://".utf8) else { throw InvalidRequest("The URL has no host.") }
    let authority = bytes[(name.endIndex + 3)...].prefix { !$0.isOne(of: "/?") }
    let at = authority.lastIndex(of: UInt8(ascii: "@"))
    let origin = try Origin(isSecure: scheme == "https", authority: at.map { authority[($0 + 1)...] } ?? authority)
    let rest = bytes[authority.endIndex...]
    self.init(
      origin: origin, prefix: origin.description[...],
      target: rest.first == UInt8(ascii: "/") ? Self.escaped(rest) : "/" + Self.escaped(rest),
      userInfo: at.map { String(decoding: authority[..<$0], as: UTF8.self) })
  }

  /// The URL without its query, which may hold secrets.
  var withoutQuery: String { String(text.cutAtQuery.path) }

  /// A number shared by URLs whose paths differ only in identifiers, such as `/users/7` and `/users/8`.
  var endpoint: UInt64 {
    var hash: UInt64 = 0xCBF2_9CE4_8422_2325
    var atSegmentStart = hash
    var isIdentifier = false
    for byte in target.utf8 {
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

  /// Joins with exactly one slash, so the base's own path and query are always kept.
  private func appending(_ reference: String) -> AbsoluteURL {
    let (basePath, baseQuery) = target.cutAtQuery
    let (path, query) = reference.cutAtQuery
    var joined = String(basePath)
    if !path.isEmpty {
      if joined.utf8.last == UInt8(ascii: "/") { joined.removeLast() }
      if path.utf8.first != UInt8(ascii: "/") { joined += "/" }
      joined += path
    }
    if !baseQuery.isEmpty { joined += "?" + baseQuery }
    if !query.isEmpty { joined += (baseQuery.isEmpty ? "?" : "&") + query }
    let prefix = Substring(text.utf8.dropLast(target.utf8.count))
    return AbsoluteURL(origin: origin, prefix: prefix, target: joined, userInfo: userInfo)
  }

  /// Escapes what may not stand in a URL, and leaves escapes that are already there.
  private static func escaped(_ bytes: Bytes) -> String {
    func isAllowed(at index: Int) -> Bool {
      let byte = bytes[index]
      guard byte == UInt8(ascii: "%") else { return byte.isUnreserved || byte.isOne(of: "/?=&:@!$'()*+,;[]") }
      return index + 2 < bytes.endIndex && bytes[index + 1].isHexDigit && bytes[index + 2].isHexDigit
    }
    if bytes.indices.allSatisfy(isAllowed) { return String(decoding: bytes, as: UTF8.self) }
    var output: [UInt8] = []
    for index in bytes.indices {
      if isAllowed(at: index) { output.append(bytes[index]) } else { output.appendEscaped(bytes[index]) }
    }
    return String(decoding: output, as: UTF8.self)
  }
}

extension String {
  /// The parts of a URL before and after its question mark.
  var cutAtQuery: (path: Substring, query: Substring) {
    guard let mark = utf8.firstIndex(of: UInt8(ascii: "?")) else { return (self[...], "") }
    return (Substring(utf8[..<mark]), Substring(utf8[mark...].dropFirst()))
  }
}
