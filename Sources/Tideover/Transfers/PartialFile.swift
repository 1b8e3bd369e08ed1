import Foundation
import TideoverSupport

#if os(Linux)
internal import CCurl
#endif

/// A download's unfinished file and its record, held by one attempt at a time.
final class PartialFile {
  let url: URL
  private(set) var record: ResumeRecord?
  private(set) var size: Int

  private let file: File
  private var recordPath: String { Self.recordPath(of: url) }

  init(_ url: URL) throws {
    self.url = url
    file = try File(url.path, O_RDWR | O_CREAT | O_NOFOLLOW, mode: 0o666)
    var opened = stat()
    var named = stat()
    // Another download may have finished, and given this very file its final name, just before the lock was ours.
    guard flock(file.descriptor, LOCK_EX | LOCK_NB) == 0, fstat(file.descriptor, &opened) == 0,
      stat(url.path, &named) == 0,
      opened.st_ino == named.st_ino
    else { throw FileError("Another download is writing the same file.") }
    size = Int(clamping: opened.st_size)
    let stored = Self.record(of: url)
    record = stored?.version == 1 && size <= stored?.size ?? .max ? stored : nil
  }

  static func recordPath(of file: URL) -> String { file.path + ".json" }

  static func record(of file: URL) -> ResumeRecord? {
    try? JSONDecoder().decode(ResumeRecord.self, from: Data(contentsOf: URL(fileURLWithPath: recordPath(of: file))))
  }

  var isResumable: Bool { size > 0 && record?.validator != nil }

  /// Empties the file for another version. The old record goes first and the new one last, so they never disagree.
  func restart(as new: ResumeRecord?) throws {
    unlink(recordPath)
    record = new
    let hadContent = size > 0
    try seek(to: 0)
    if hadContent { try file.sync() }
    if let size = new?.size { reserve(size) }
    guard let new, new.validator != nil else { return }
    try File(recordPath, O_WRONLY | O_CREAT | O_EXCL).write(JSONEncoder().encode(new))
  }

  /// Drops everything from `offset` on, and writes there next.
  func seek(to offset: Int, totalSize: Int? = nil) throws {
    // ext4 takes a truncation as a sign to write the whole file out on closing, so it is done only when needed.
    guard offset == size || ftruncate(file.descriptor, off_t(offset)) == 0,
      lseek(file.descriptor, off_t(offset), SEEK_SET) >= 0
    else {
      throw FileError(cannot: "write", url.path)
    }
    size = offset
    if let totalSize { record?.size = totalSize }
  }

  /// Writing into blocks that are allocated already is faster. The file's size stays what has been written.
  private func reserve(_ total: Int) {
    #if os(Linux)
    // The size is only the server's word, so it may not claim the whole disk.
    _ = tide_reserve(file.descriptor, min(total, 1 << 30))
    #endif
  }

  func append(_ bytes: UnsafeRawBufferPointer) throws {
    guard size.addingUpToMax(bytes.count) < .max else { throw FileError("The download is too large for this device.") }
    try file.write(bytes)
    size += bytes.count
  }

  func finish(at destination: Destination, from response: HTTPResponse) throws -> URL {
    try file.sync()
    unlink(recordPath)
    let final = try destination.install(url, from: response)
    File.syncFolder(of: url)
    return final
  }

  func remove() { Self.remove(url) }

  static func remove(_ file: URL) {
    unlink(recordPath(of: file))
    unlink(file.path)
  }
}
