import TideoverSupport

/// Reads the `Link` header of RFC 8288, such as `</notes?from=20>; rel="next", </notes>; rel="first"`.
enum LinkHeader {
  /// The target of the first link that has the relation `next`.
  static func next(in values: [String]) -> String? {
    for value in values {
      var rest = value.utf8[...]
      while let open = rest.firstIndex(of: UInt8(ascii: "<")),
        let close = rest[open...].firstIndex(of: UInt8(ascii: ">"))
      {
        let end = endOfParameters(in: rest[close...])
        let parameters = HeaderList.items(
          in: String(decoding: rest[close..<end].dropFirst(), as: UTF8.self), separator: ";")
        let relations = parameters.first { $0.name == "rel" }?.value?.lowercased().split(whereSeparator: \.isWhitespace)
        // A link with an anchor is about some other resource.
        if relations?.contains("next") == true, !parameters.contains(where: { $0.name == "anchor" }) {
          return String(decoding: rest[open..<close].dropFirst(), as: UTF8.self).withoutBlanks
        }
        rest = rest[end...]
      }
    }
    return nil
  }

  /// The first comma that is not in quotes.
  private static func endOfParameters(in text: Substring.UTF8View) -> String.Index {
    var isQuoted = false
    var isEscaped = false
    for (index, byte) in zip(text.indices, text) {
      if isEscaped {
        isEscaped = false
      } else if byte == UInt8(ascii: "\\") {
        isEscaped = isQuoted
      } else if byte == UInt8(ascii: "\"") {
        isQuoted.toggle()
      } else if byte == UInt8(ascii: ","), !isQuoted {
        return index
      }
    }
    return text.endIndex
  }
}
