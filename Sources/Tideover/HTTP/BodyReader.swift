import Foundation
import TideoverSupport

/// Reads a body from its start, piece by piece.
public struct BodyReader {
  private var segments: ArraySlice<HTTPBody.Segment>
  private var offset: Int = 0
  private var file: File?

  /// Throws if one of the body's files is gone or has changed.
  public init(_ body: HTTPBody) throws {
    segments = body.segments.filter { $0.count > 0 }[...]
    for case .file(let snapshot) in body.segments { _ = try snapshot.open() }
  }

  /// Fills as much of `buffer` as it can, and returns the count; 0 is the end.
  public mutating func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int {
    var filled = 0
    while filled < buffer.count, let segment = segments.first {
      var count = min(buffer.count - filled, segment.count - offset)
      let target = UnsafeMutableRawBufferPointer(rebasing: buffer[filled..<filled + count])
      switch segment {
      case .bytes(let data):
        _ = data.dropFirst(offset).prefix(count).copyBytes(to: target)
      case .file(let snapshot):
        let file = try self.file ?? snapshot.open()
        self.file = file
        count = pread(file.descriptor, target.baseAddress, count, off_t(offset))
        guard count > 0 else { throw count == 0 ? snapshot.changed : FileError(cannot: "read", snapshot.path) }
        // Checked before the last bytes leave, so that the server never gets a whole body that mixes two versions.
        if offset + count == snapshot.size { try snapshot.check(file) }
      }
      filled += count
      offset += count
      if offset == segment.count {
        segments = segments.dropFirst()
        offset = 0
        file = nil
      }
    }
    return filled
  }
}

extension HTTPBody {
  /// Passes the whole body to `receive`, in pieces.
  package func forEachPiece(_ receive: (UnsafeRawBufferPointer) throws -> Void) throws {
    var reader = try BodyReader(self)
    let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: 256 << 10, alignment: 16)
    defer { buffer.deallocate() }
    while case let count = try reader.read(into: buffer), count > 0 {
      try receive(UnsafeRawBufferPointer(rebasing: buffer[..<count]))
    }
  }
}
