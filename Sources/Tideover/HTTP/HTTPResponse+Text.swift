import Foundation
import TideoverSupport

extension HTTPResponse {
  /// The body read by its byte order mark or declared charset, else as UTF-8; nil if it is not such text.
  public var text: String? {
    if let (encoding, length) = body.byteOrderMark { return body.dropFirst(length).text(in: encoding) }
    return body.text(in: declaredEncoding ?? .utf8)
  }

  /// The body as UTF-8 with no byte order mark, or as it came if it is not text.
  var utf8Body: Data {
    guard body.byteOrderMark != nil || declaredEncoding ?? .utf8 != .utf8, let text else { return body }
    return Data(text.utf8)
  }

  /// Whether the body holds nothing but white space.
  var isBlank: Bool { utf8Body.allSatisfy { $0.isOne(of: " \t\r\n") } }

  private var declaredEncoding: String.Encoding? {
    guard let type = headers["Content-Type"], type.utf8.contains(UInt8(ascii: ";")) else { return nil }
    for parameter in type.utf8.split(separator: UInt8(ascii: ";")).dropFirst() {
      let plain = parameter.lazy.filter { !$0.isOne(of: " \t\"'-_") }.map(\.lowercased)
      guard plain.starts(with: "charset=".utf8) else { continue }
      let name = String(decoding: Array(plain).dropFirst(8), as: UTF8.self)
      // With no byte order mark, the place of the first zero byte gives the order away.
      if name == "utf16" { return body.first == 0 ? .utf16BigEndian : .utf16LittleEndian }
      if name == "utf32" { return body.first == 0 ? .utf32BigEndian : .utf32LittleEndian }
      return Self.encodings[name]
    }
    return nil
  }

  // Like browsers, this reads Latin-1 as its superset Windows-1252, which is what such servers send.
  private static let encodings: [String: String.Encoding] = [
    "utf16le": .utf16LittleEndian, "utf16be": .utf16BigEndian, "utf32le": .utf32LittleEndian,
    "utf32be": .utf32BigEndian, "iso88591": .windowsCP1252, "latin1": .windowsCP1252, "windows1252": .windowsCP1252,
    "cp1252": .windowsCP1252, "iso88592": .isoLatin2, "latin2": .isoLatin2, "windows1250": .windowsCP1250,
    "windows1251": .windowsCP1251, "windows1253": .windowsCP1253, "windows1254": .windowsCP1254,
    "shiftjis": .shiftJIS, "eucjp": .japaneseEUC, "iso2022jp": .iso2022JP, "macintosh": .macOSRoman,
  ]
}
