import TideoverSupport

extension DefaultStringInterpolation {
  /// Inserts a value as exactly one path segment, whatever it holds: `"/files/\(segment: name)"`.
  public mutating func appendInterpolation(segment value: some CustomStringConvertible) {
    let text = value.description
    let isDotSegment = text == "." || text == ".."
    appendLiteral(isDotSegment ? String(repeating: "%2E", count: text.count) : text.percentEncoded)
  }
}

extension String {
  /// The text with all but RFC 3986's unreserved characters escaped.
  var percentEncoded: String {
    var output: [UInt8] = []
    output.reserveCapacity(utf8.count)
    for byte in utf8 {
      if byte.isUnreserved { output.append(byte) } else { output.appendEscaped(byte) }
    }
    return String(decoding: output, as: UTF8.self)
  }
}

extension UInt8 {
  var isUnreserved: Bool { isLetter || isDigit || isOne(of: "-._~") }
}

extension [UInt8] {
  mutating func appendEscaped(_ byte: UInt8) {
    append(UInt8(ascii: "%"))
    for digit in [byte >> 4, byte & 15] { append(digit < 10 ? 0x30 + digit : 0x37 + digit) }
  }
}
