import Foundation
import TideoverSupport

/// A file as it was at one moment, so that a later change can be noticed.
struct FileSnapshot: Sendable, Hashable {
  let path: String
  let size: Int
  private let inode: UInt64
  private let modified: [Int]

  init(_ url: URL) throws {
    guard url.isFileURL else { throw FileError("Only a file URL can be uploaded.") }
    // Without O_NONBLOCK, opening a pipe would wait for its writer.
    try self.init(File(url.path, O_RDONLY | O_NONBLOCK))
  }

  private init(_ file: File) throws {
    var status = stat()
    guard fstat(file.descriptor, &status) == 0 else { throw FileError(cannot: "read", file.path) }
    guard status.st_mode & S_IFMT == S_IFREG else { throw FileError("\(file.path) is not a regular file.") }
    #if canImport(Darwin)
    let time = status.st_mtimespec
    #else
    let time = status.st_mtim
    #endif
    guard let size = Int(exactly: status.st_size) else { throw FileError("\(file.path) is too large for this device.") }
    path = file.path
    self.size = size
    inode = UInt64(status.st_ino)
    modified = [time.tv_sec, time.tv_nsec]
  }

  func open() throws -> File {
    let file = try File(path, O_RDONLY | O_NONBLOCK)
    try check(file)
    return file
  }

  func check(_ file: File) throws { if try FileSnapshot(file) != self { throw changed } }

  var changed: FileError { FileError("\(path) has changed since the request was made.") }
}
