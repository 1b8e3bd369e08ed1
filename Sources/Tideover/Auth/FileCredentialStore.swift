import Foundation
import TideoverSupport

/// Keeps credentials in a JSON file that only its owner can read, and replaces it atomically.
public struct FileCredentialStore: CredentialStore {
  private let file: URL

  /// Makes a store for `file`, which need not exist yet.
  public init(_ file: URL) { self.file = file }

  /// The file's credentials, or nil if there is no file.
  public func load() throws -> Credentials? { try read().map { try Credentials(stored: $0, place: file.path) } }

  /// Replaces the file, or removes it.
  public func save(_ credentials: Credentials?) throws {
    // Through a link, the file that it points to is the one to replace.
    let target = file.resolvingSymlinksInPath()
    guard let credentials else {
      guard unlink(target.path) == 0 || errno == ENOENT else { throw FileError(cannot: "remove", file.path) }
      return
    }
    let data = try credentials.stored(replacing: read(), place: file.path)
    let folder = target.deletingLastPathComponent()
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    let temporary = folder.appendingPathComponent(".\(UUID().uuidString).tmp").path
    defer { unlink(temporary) }
    let replacement = try File(temporary, O_WRONLY | O_CREAT | O_EXCL)
    try replacement.write(data)
    try replacement.sync()
    guard rename(temporary, target.path) == 0 else { throw FileError(cannot: "replace", file.path) }
    File.syncFolder(of: target)
  }

  private func read() throws -> Data? {
    if access(file.path, F_OK) != 0, errno == ENOENT { return nil }
    let opened = try File(file.path, O_RDONLY)
    return try withExtendedLifetime(opened) {
      do { return try FileHandle(fileDescriptor: opened.descriptor).read(upToCount: 1 << 20) ?? Data() } catch {
        throw FileError(cannot: "read", file.path)
      }
    }
  }
}
