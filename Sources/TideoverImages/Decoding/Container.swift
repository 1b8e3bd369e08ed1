import Foundation
import Tideover
import TideoverSupport

/// What the outer structure of an image file says: its format, that it is whole, and which way up it is.
///
/// Codecs fill in what is missing from a cut file and call that a warning, so wholeness is checked here.
struct Container {
  enum Format {
    case jpeg
    case png
    case webp
  }

  let format: Format
  /// EXIF's orientation, from 1 to 8.
  private(set) var orientation: Int = 1
  /// Whether a JPEG has Adobe's marker, and so stores CMYK inverted.
  private(set) var isAdobe: Bool = false

  private static let cut: PayloadError = PayloadError("The image is cut short.")

  /// Returns nil for any other format.
  init?(_ bytes: UnsafeRawBufferPointer) throws {
    if bytes.starts(with: [0xFF, 0xD8, 0xFF]) {
      format = .jpeg
      try readSegments(bytes)
    } else if bytes.starts(with: [0x89] + "PNG".utf8) {
      format = .png
      try readPNGChunks(bytes)
    } else if bytes.starts(with: "RIFF".utf8), bytes.dropFirst(8).starts(with: "WEBP".utf8) {
      format = .webp
      try readRIFFChunks(bytes)
    } else {
      return nil
    }
  }

  private mutating func readSegments(_ bytes: UnsafeRawBufferPointer) throws {
    var rest = bytes.dropFirst(2)
    while true {
      rest = rest.drop { $0 != 0xFF }.drop { $0 == 0xFF }
      guard let marker = rest.first else { throw Self.cut }
      if marker == 0xDA { break }
      let length = marker < 0xC0 || (0xD0...0xD9).contains(marker) ? 0 : rest.number(at: 1, bytes: 2)
      let content = rest.dropFirst().prefix(length).dropFirst(2)
      if marker == 0xE1, content.starts(with: "Exif\0".utf8) { readExif(content) }
      if marker == 0xEE, content.starts(with: "Adobe".utf8) { isAdobe = true }
      rest = rest.dropFirst(1 + length)
    }
    // Scan data cannot hold the end marker. It is nearly always last, so the search runs backwards.
    guard rest.indices.dropLast().reversed().contains(where: { rest[$0] == 0xFF && rest[$0 + 1] == 0xD9 }) else {
      throw Self.cut
    }
  }

  private mutating func readPNGChunks(_ bytes: UnsafeRawBufferPointer) throws {
    var rest = bytes.dropFirst(8)
    while case let length = rest.number(at: 0, bytes: 4), length + 12 <= rest.count {
      if rest.dropFirst(4).starts(with: "IEND".utf8) { return }
      if rest.dropFirst(4).starts(with: "eXIf".utf8) { readExif(rest.dropFirst(8).prefix(length)) }
      rest = rest.dropFirst(length + 12)
    }
    throw Self.cut
  }

  private mutating func readRIFFChunks(_ bytes: UnsafeRawBufferPointer) throws {
    guard bytes[...].number(at: 4, bytes: 4, isLittleEndian: true) + 8 <= bytes.count else { throw Self.cut }
    var rest = bytes.dropFirst(12)
    while rest.count >= 8 {
      let length = rest.number(at: 4, bytes: 4, isLittleEndian: true)
      if rest.starts(with: "EXIF".utf8) { readExif(rest.dropFirst(8).prefix(length)) }
      rest = rest.dropFirst(8 + length + length % 2)
    }
  }

  /// Looks for tag 0x0112 in the first TIFF directory. Damaged metadata is no reason to refuse a picture.
  private mutating func readExif(_ block: Slice<UnsafeRawBufferPointer>) {
    let tiff = block.starts(with: "Exif\0".utf8) ? block.dropFirst(6) : block
    func number(_ offset: Int, _ bytes: Int) -> Int {
      tiff.number(at: offset, bytes: bytes, isLittleEndian: tiff.first == 0x49)
    }
    guard number(2, 2) == 42 else { return }
    let directory = number(4, 4)
    for entry in stride(from: directory + 2, to: min(directory + 2 + number(directory, 2) * 12, tiff.count), by: 12)
    where number(entry, 2) == 0x0112 {
      let value = number(entry + 8, number(entry + 2, 2) == 4 ? 4 : 2)
      if (1...8).contains(value) { orientation = value }
    }
  }
}

extension Slice<UnsafeRawBufferPointer> {
  /// Bytes past the end are left out. A larger number than any image needs is cut down, so that sums of a few stay
  /// within the 32 bits of an `Int` on watchOS.
  fileprivate func number(at offset: Int, bytes: Int, isLittleEndian: Bool = false) -> Int {
    let field = dropFirst(offset).prefix(bytes)
    let append = { (number: UInt32, byte: UInt8) in number << 8 | UInt32(byte) }
    let number = isLittleEndian ? field.reversed().reduce(0, append) : field.reduce(0, append)
    return Int(Swift.min(number, 1 << 30))
  }
}
