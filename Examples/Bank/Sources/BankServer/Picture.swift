import Foundation

/// Draws the feed's pictures, so that the sample needs no files.
enum Picture {
  /// A gradient, as a PNG that is not compressed.
  static func png(hue: Int) -> Data {
    let side = 64
    var rows: [UInt8] = []
    for y in 0..<side {
      rows.append(0)
      for x in 0..<side {
        let channels = [UInt8(40 + 2 * x), UInt8(110 + 2 * y), 230]
        rows += (0..<3).map { channels[($0 + Int(hue.magnitude % 3)) % 3] }
      }
    }
    var (low, high): (UInt32, UInt32) = (1, 0)
    for byte in rows {
      low = (low + UInt32(byte)) % 65521
      high = (high + low) % 65521
    }
    let length = [UInt8(rows.count & 255), UInt8(rows.count >> 8)]
    let zlib = [[0x78, 1, 1], length, length.map(~), rows, bytes(high << 16 | low)]
    let header = [bytes(UInt32(side)), bytes(UInt32(side)), [8, 2, 0, 0, 0]]
    let signature: [UInt8] = [0x89, 0x50, 0x4E, 0x47, 13, 10, 26, 10]
    return Data([signature, chunk("IHDR", header), chunk("IDAT", zlib), chunk("IEND", [])].joined())
  }

  private static func chunk(_ name: String, _ parts: [[UInt8]]) -> [UInt8] {
    let content = Array(name.utf8) + parts.joined()
    var crc = UInt32.max
    for byte in content {
      crc ^= UInt32(byte)
      for _ in 0..<8 { crc = crc & 1 == 0 ? crc >> 1 : crc >> 1 ^ 0xEDB8_8320 }
    }
    return bytes(UInt32(content.count - 4)) + content + bytes(~crc)
  }

  private static func bytes(_ number: UInt32) -> [UInt8] { withUnsafeBytes(of: number.bigEndian, Array.init) }
}
