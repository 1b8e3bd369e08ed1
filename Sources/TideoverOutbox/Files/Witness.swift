import Foundation
import TideoverSupport

/// Two small files beside a store, which tell whether it has been restored from a backup.
///
/// The *seal* is never changed, and the store records how the file system knows it. Renaming a folder above it keeps
/// that, and copying does not. The *count* follows the store's latest ending, so it shows a store that was put back alone.
struct Witness {
  private let folder: URL
  private var counter: File?
  private var lastCount: Int?

  init(store: URL) { folder = URL(fileURLWithPath: store.path + "-witness") }

  private var sealPath: String { folder.path + "/seal" }
  private var countPath: String { folder.path + "/count" }

  /// Whether the store that recorded `seal`, and has come as far as `count`, is the one that these files have followed.
  ///
  /// It throws if they cannot be read just now, as on a locked device.
  func confirms(seal: String, count: Int) throws -> Bool {
    do {
      var stored: Int64 = 0
      let file = try File(countPath, O_RDONLY)
      _ = withExtendedLifetime(file) { pread(file.descriptor, &stored, MemoryLayout<Int64>.size, 0) }
      return try currentSeal() == seal && Int64(littleEndian: stored) <= count
    } catch let error as FileError where error.code == ENOENT {
      return false
    }
  }

  /// Starts afresh, and returns the seal for the store to record.
  ///
  /// The seal goes first. If the process dies before the store has recorded the new one, it still does not match.
  func renew() throws -> String {
    mkdir(folder.path, 0o700)
    // A restored device then has no seal at all.
    File.excludeFromBackup(folder)
    let fresh = try File(sealPath + ".new", O_WRONLY | O_CREAT)
    guard rename(fresh.path, sealPath) == 0 else { throw FileError(cannot: "create", sealPath) }
    try fresh.sync()
    let counter = try File(countPath, O_WRONLY | O_CREAT)
    try counter.write(Data(count: MemoryLayout<Int64>.size))
    try counter.sync()
    File.syncFolder(of: URL(fileURLWithPath: sealPath))
    File.syncFolder(of: folder)
    return try currentSeal()
  }

  /// Call it after the commit. It is not synced: a count that lags behind the store raises no false alarm.
  mutating func follow(count: Int) {
    guard count != lastCount else { return }
    lastCount = count
    if counter == nil { counter = try? File(countPath, O_WRONLY) }
    var stored = Int64(count).littleEndian
    if let counter { _ = pwrite(counter.descriptor, &stored, MemoryLayout<Int64>.size, 0) }
  }

  private func currentSeal() throws -> String {
    var status = stat()
    guard stat(sealPath, &status) == 0 else { throw FileError(cannot: "read", sealPath) }
    #if canImport(Darwin)
    // APFS does not use a number twice, while the system may change a file's attributes at any time.
    return "\(status.st_ino)"
    #else
    // Linux's file systems give a new file the number of one just deleted, but no copy can set this time.
    return "\(status.st_ctim.tv_sec).\(status.st_ctim.tv_nsec)"
    #endif
  }
}
