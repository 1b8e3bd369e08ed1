import Foundation

/// Why a file cannot be read or written.
package struct FileError: LocalizedError, CustomStringConvertible {
  package let description: String
  /// The `errno`, if a system call failed.
  package let code: Int32?

  package init(_ description: String) {
    self.description = description
    code = nil
  }

  /// Describes the last system call's failure.
  package init(cannot verb: String, _ path: String) {
    let code = errno
    self.code = code
    description = "Could not \(verb) \(path): \(String(cString: strerror(code)))."
  }

  package var errorDescription: String? { description }
}

/// An open file, closed when it is released.
package final class File: Sendable {
  package let descriptor: Int32
  package let path: String

  package init(_ path: String, _ flags: Int32, mode: mode_t = 0o600) throws {
    self.path = path
    descriptor = open(path, flags | O_CLOEXEC, mode)
    guard descriptor >= 0 else { throw FileError(cannot: flags & O_ACCMODE == O_RDONLY ? "read" : "write", path) }
  }

  deinit { if descriptor >= 0 { close(descriptor) } }

  package func write(_ bytes: UnsafeRawBufferPointer) throws {
    var offset = 0
    while offset < bytes.count {
      let count = Foundation.write(descriptor, bytes.baseAddress?.advanced(by: offset), bytes.count - offset)
      guard count >= 0 || errno == EINTR else { throw FileError(cannot: "write", path) }
      offset += max(count, 0)
    }
  }

  package func write(_ data: Data) throws { try data.withUnsafeBytes(write) }

  /// Returns once the content would survive a power cut.
  package func sync() throws {
    #if canImport(Darwin)
    if fcntl(descriptor, F_FULLFSYNC) == 0 { return }
    #endif
    guard fsync(descriptor) == 0 else { throw FileError(cannot: "write", path) }
  }

  /// Keeps a file or a folder out of the device's backups, where there are any.
  package static func excludeFromBackup(_ url: URL) {
    #if canImport(Darwin)
    var values = URLResourceValues()
    values.isExcludedFromBackup = true
    var excluded = url
    try? excluded.setResourceValues(values)
    #endif
  }

  /// Makes a file's creation or renaming durable, where the file system can.
  package static func syncFolder(of url: URL) { try? File(url.deletingLastPathComponent().path, O_RDONLY).sync() }
}
