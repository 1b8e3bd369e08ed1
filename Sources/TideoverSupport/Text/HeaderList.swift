/// Reads header values of the form `a, b=1, c="x, y"`.
package enum HeaderList {
  /// The items, with names in lower case and values unquoted.
  package static func items(in text: String, separator: Unicode.Scalar = ",") -> [(name: String, value: String?)] {
    var items: [(name: String, value: String?)] = []
    var (name, value): ([UInt8], [UInt8]?) = ([], nil)
    var isQuoted = false
    var isEscaped = false
    func endItem() {
      let trimmed = String(decoding: name, as: UTF8.self).withoutBlanks
      if !trimmed.isEmpty { items.append((trimmed, value.map { String(decoding: $0, as: UTF8.self).withoutBlanks })) }
      name = []
      value = nil
    }
    for byte in text.utf8 {
      if isEscaped {
        value?.append(byte)
        isEscaped = false
      } else if isQuoted, byte == UInt8(ascii: "\\") {
        isEscaped = true
      } else if value != nil, byte == UInt8(ascii: "\"") {
        isQuoted.toggle()
      } else if !isQuoted, UInt32(byte) == separator.value {
        endItem()
      } else if value != nil {
        value?.append(byte)
      } else if byte == UInt8(ascii: "=") {
        value = []
      } else {
        name.append(byte.lowercased)
      }
    }
    endItem()
    return items
  }
}
