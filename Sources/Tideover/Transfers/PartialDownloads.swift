import Foundation
import TideoverSupport

/// Finds an account's unfinished downloads, in the folders that are known to hold some.
final class PartialDownloads: AccountData {
  private let folders: Locked<Set<String>> = Locked([])

  func add(_ folder: URL) { folders.withLock { $0.insert(folder.path) } }

  func erase(account: String) async throws {
    try await onBlockingThread { [folders = folders.current] in
      for folder in folders {
        for name in (try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? [] {
          guard Destination.isPartialFile(name) else { continue }
          try Self.erase(URL(fileURLWithPath: folder).appendingPathComponent(name), ifOwnedBy: account)
        }
      }
    }
  }

  /// A record that names no owner was written by an older version, and may well be this account's.
  private static func erase(_ file: URL, ifOwnedBy account: String) throws {
    let record = PartialFile.record(of: file)
    // A file with no record cannot be resumed. Unless a download has it open, a crash has left it behind.
    guard record != nil || (try? PartialFile(file)) != nil else { return }
    guard record?.owner == nil || record?.owner == ResumeRecord.owner(account) else { return }
    for path in [PartialFile.recordPath(of: file), file.path] where unlink(path) != 0 && errno != ENOENT {
      throw CommandFailure(.storage, wrapping: FileError(cannot: "remove", path))
    }
  }
}
