import Foundation

extension Data {
  package var byteOrderMark: (encoding: String.Encoding, length: Int)? {
    guard let first, first == 0 || first >= 0xEF else { return nil }
    if starts(with: [0xEF, 0xBB, 0xBF]) { return (.utf8, 3) }
    if starts(with: [0xFF, 0xFE, 0, 0]) { return (.utf32LittleEndian, 4) }
    if starts(with: [0, 0, 0xFE, 0xFF]) { return (.utf32BigEndian, 4) }
    if starts(with: [0xFF, 0xFE]) { return (.utf16LittleEndian, 2) }
    if starts(with: [0xFE, 0xFF]) { return (.utf16BigEndian, 2) }
    return nil
  }

  package func text(in encoding: String.Encoding) -> String? {
    if isEmpty { return "" }
    let text = String(data: self, encoding: encoding)
    // Five bytes have no meaning in Windows-1252, and all have one in Latin-1.
    return text == nil && encoding == .windowsCP1252 ? String(data: self, encoding: .isoLatin1) : text
  }
}
