#if os(Linux)
import TideoverSupport

internal import CZlib

/// Decompresses gzip, zlib or raw deflate data piece by piece, and knows whether it saw the end.
final class Inflater {
  private(set) var isFinished: Bool = false
  private(set) var outputBytes: Int = 0

  private static let chunkSize: Int = 64 << 10
  private let stream: UnsafeMutablePointer<z_stream> = .allocate(capacity: 1)
  private let output: UnsafeMutablePointer<UInt8> = .allocate(capacity: chunkSize)
  private var isStarted: Bool = false

  init() { stream.initialize(to: z_stream()) }

  deinit {
    if isStarted { inflateEnd(stream) }
    stream.deallocate()
    output.deallocate()
  }

  func inflate(_ input: UnsafeRawBufferPointer, into receive: (UnsafeRawBufferPointer) throws -> Void) throws {
    guard let first = input.first else { return }
    if !isStarted {
      // Many servers send "deflate" without its zlib wrapper. 47 accepts either wrapper, and -15 none.
      let isWrapped = first == 0x1F || (first & 0x0F == 8 && first >> 4 <= 7)
      guard tide_inflate_init(stream, isWrapped ? 47 : -15) == Z_OK else { throw Self.damaged }
      isStarted = true
    }
    stream.pointee.next_in = UnsafeMutablePointer(mutating: input.bindMemory(to: UInt8.self).baseAddress)
    stream.pointee.avail_in = uInt(input.count)
    repeat {
      if isFinished {
        // What follows the end is padding, or another gzip member.
        while stream.pointee.avail_in > 0, stream.pointee.next_in.pointee.isOne(of: "\0\r\n") {
          stream.pointee.next_in += 1
          stream.pointee.avail_in -= 1
        }
        guard stream.pointee.avail_in > 0 else { return }
        inflateReset(stream)
      }
      stream.pointee.next_out = output
      stream.pointee.avail_out = uInt(Self.chunkSize)
      let status = CZlib.inflate(stream, Z_NO_FLUSH)
      guard status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR else { throw Self.damaged }
      isFinished = status == Z_STREAM_END
      let count = Self.chunkSize - Int(stream.pointee.avail_out)
      outputBytes += count
      try receive(UnsafeRawBufferPointer(start: output, count: count))
    } while stream.pointee.avail_in > 0 || stream.pointee.avail_out == 0
  }

  private static let damaged: TransportError = .damaged("The compressed body is corrupt.")
}
#endif
