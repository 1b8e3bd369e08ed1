import Foundation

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
      guard unlink(target.path) == 0 || errno == ENOENT else { throw failure("remove") }
      return
    }
    let data = try credentials.stored(replacing: read(), place: file.path)
    let folder = target.deletingLastPathComponent()
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    let temporary = folder.appendingPathComponent(".\(UUID().uuidString).tmp").path
    let descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
    guard descriptor >= 0 else { throw failure("write") }
    defer {
      close(descriptor)
      unlink(temporary)
    }
    let written = data.withUnsafeBytes { write(descriptor, $0.baseAddress, $0.count) }
    guard written == data.count, fsync(descriptor) == 0, rename(temporary, target.path) == 0 else {
      throw failure("write")
    }
    let directory = open(folder.path, O_RDONLY | O_CLOEXEC)
    guard directory >= 0 else { return }
    fsync(directory)
    close(directory)
  }

  private func read() throws -> Data? {
    let descriptor = open(file.path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else {
      if errno == ENOENT { return nil }
      throw failure("read")
    }
    do {
      return try FileHandle(fileDescriptor: descriptor, closeOnDealloc: true).read(upToCount: 1 << 20) ?? Data()
    } catch {
      throw failure("read")
    }
  }

  private func failure(_ verb: String) -> CredentialStoreError {
    let reason = String(cString: strerror(errno))
    return CredentialStoreError(description: "Could not \(verb) \(file.path): \(reason).")
  }
}
