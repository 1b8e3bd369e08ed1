#if os(Linux)
import Foundation

/// RGBA pixels, not premultiplied.
struct Bitmap {
  let size: PixelSize
  var pixels: [UInt8]

  init(_ size: PixelSize) {
    self.size = size
    pixels = Array(repeating: 0, count: size.width * size.height * 4)
  }

  /// Shrinks with a Catmull-Rom filter, first along rows and then along columns.
  ///
  /// Colours are weighted by their alpha, so that what is hidden under transparency does not bleed out.
  func resized(to target: PixelSize) -> Bitmap {
    guard target != size else { return self }
    let (columns, rows) = (
      Self.taps(from: size.width, to: target.width), Self.taps(from: size.height, to: target.height)
    )
    // A ring of filtered rows, as many as one output row draws on.
    let depth = rows.map(\.weights.count).max() ?? 1
    var ring = [SIMD4<Float>](repeating: .zero, count: depth * target.width)
    var line = [SIMD4<Float>](repeating: .zero, count: size.width)
    var result = Bitmap(target)
    var nextRow = 0
    for (y, row) in rows.enumerated() {
      while nextRow < row.start + row.weights.count {
        read(row: nextRow, into: &line)
        line.withUnsafeBufferPointer { line in
          for (x, column) in columns.enumerated() {
            var sum = SIMD4<Float>.zero
            for index in column.weights.indices { sum += line[column.start + index] * column.weights[index] }
            ring[nextRow % depth * target.width + x] = sum
          }
        }
        nextRow += 1
      }
      var sums = [SIMD4<Float>](repeating: .zero, count: target.width)
      for (index, weight) in row.weights.enumerated() {
        let start = (row.start + index) % depth * target.width
        for x in sums.indices { sums[x] += ring[start + x] * weight }
      }
      result.write(sums, row: y)
    }
    return result
  }

  /// Turns it as an EXIF orientation says.
  func upright(_ orientation: Int) -> Bitmap {
    guard orientation != 1 else { return self }
    let isTransposed = orientation >= 5
    var result = Bitmap(isTransposed ? PixelSize(width: size.height, height: size.width) : size)
    let (flipsX, flipsY) = ([2, 3, 7, 8].contains(orientation), [3, 4, 6, 7].contains(orientation))
    for y in 0..<result.size.height {
      for x in 0..<result.size.width {
        let (column, row) = isTransposed ? (y, x) : (x, y)
        let source = (flipsY ? size.height - 1 - row : row) * size.width + (flipsX ? size.width - 1 - column : column)
        for channel in 0..<4 { result.pixels[(y * result.size.width + x) * 4 + channel] = pixels[source * 4 + channel] }
      }
    }
    return result
  }

  private func read(row: Int, into line: inout [SIMD4<Float>]) {
    pixels.withUnsafeBufferPointer { pixels in
      line.withUnsafeMutableBufferPointer { line in
        for x in line.indices {
          let at = (row * size.width + x) * 4
          line[x] = SIMD4(Float(pixels[at]), Float(pixels[at + 1]), Float(pixels[at + 2]), 1) * Float(pixels[at + 3])
        }
      }
    }
  }

  private mutating func write(_ sums: [SIMD4<Float>], row: Int) {
    for (x, sum) in sums.enumerated() where sum.w >= 0.5 {
      var value = sum / sum.w
      value.w = sum.w
      for channel in 0..<4 {
        pixels[(row * size.width + x) * 4 + channel] = UInt8(min(max(value[channel], 0), 255) + 0.5)
      }
    }
  }

  /// For each output position, the input positions that it draws on and their weights.
  private static func taps(from input: Int, to output: Int) -> [(start: Int, weights: [Float])] {
    let scale = Double(input) / Double(output)
    return (0..<output).map { position in
      let centre = (Double(position) + 0.5) * scale
      let range = max(Int(centre - 2 * scale + 0.5), 0)..<min(Int(centre + 2 * scale + 0.5), input)
      let weights = range.map { index -> Double in
        let x = abs(Double(index) + 0.5 - centre) / scale
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0
      }
      let total = weights.reduce(0, +)
      return (range.lowerBound, weights.map { Float($0 / total) })
    }
  }
}
#endif
