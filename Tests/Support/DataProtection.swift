#if os(Linux)
import CSQLite
import Foundation
import TideoverSupport

/// Makes SQLite's files in a folder behave as on a locked iPhone: they can be seen, but opening or reading is refused.
package final class DataProtection: Sendable {
  private static let folders: Locked<[String: Bool]> = Locked([:])

  /// Replaces SQLite's system calls, for the whole process. Other folders are not affected.
  private static let hooks: Void = {
    let open: @convention(c) (UnsafePointer<CChar>, Int32, Int32) -> Int32 = { path, flags, mode in
      DataProtection.refuses(String(cString: path), isOpening: true) ? -1 : Glibc.open(path, flags, mode_t(mode))
    }
    let read: @convention(c) (Int32, UnsafeMutableRawPointer?, Int, off_t) -> Int = { file, buffer, count, offset in
      guard DataProtection.folders.current.isEmpty || !DataProtection.refuses(Folder.path(of: file), isOpening: false)
      else {
        return -1
      }
      return pread(file, buffer, count, offset)
    }
    guard let system = sqlite3_vfs_find(nil), let replace = system.pointee.xSetSystemCall else { return }
    _ = replace(system, "open", unsafeBitCast(open, to: sqlite3_syscall_ptr.self))
    for name in ["pread", "pread64"] { _ = replace(system, name, unsafeBitCast(read, to: sqlite3_syscall_ptr.self)) }
  }()

  private let path: String

  /// Locks the folder. With `allowsOpening` only reading is refused, as when the lock comes just after the opening.
  package init(_ folder: Folder, allowsOpening: Bool = false) {
    Self.hooks
    path = folder.url.path + "/"
    Self.folders.withLock { $0[path] = allowsOpening }
  }

  deinit { unlock() }

  package func unlock() { Self.folders.withLock { $0[path] = nil } }

  private static func refuses(_ file: String, isOpening: Bool) -> Bool {
    guard folders.current.contains(where: { file.hasPrefix($0.key) && !(isOpening && $0.value) }) else { return false }
    errno = EPERM
    return true
  }
}

extension Folder {
  /// The regular files in it that this process has open. Only those can be locked.
  package var openFiles: [String] {
    let descriptors = (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd")) ?? []
    return descriptors.compactMap(Int32.init).map(Self.path).filter { $0.hasPrefix(url.path + "/") }
      .filter { !$0.contains("-senders/") }.map { String($0.dropFirst(url.path.count + 1)) }.sorted()
  }

  fileprivate static func path(of descriptor: Int32) -> String {
    (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\(descriptor)")) ?? ""
  }
}
#endif
