import Foundation
import Tideover
import TideoverSupport

/// Bodies that are large or come from files, each kept whole in a file beside the store.
struct Attachments: Sendable {
  private let folder: URL

  init(store: URL) { folder = URL(fileURLWithPath: store.path + "-attachments") }

  /// Copies a body to disk, and returns its name there.
  func add(_ body: HTTPBody) async throws -> String {
    try await onBlockingThread { try copy(body) }
  }

  func body(named name: String) throws -> HTTPBody { try .file(url(name), contentType: nil) }

  func remove(_ name: String?) { if let name { unlink(url(name).path) } }

  /// Removes what a crash left without an entry. A young file may be another process's, about to be committed.
  func removeOrphans(keeping names: () throws -> Set<String>) rethrows {
    let files = (try? FileManager.default.contentsOfDirectory(atPath: folder.path)) ?? []
    guard !files.isEmpty else { return }
    for name in Set(files).subtracting(try names()) where UUID(uuidString: name) != nil {
      let date = try? FileManager.default.attributesOfItem(atPath: url(name).path)[.modificationDate] as? Date
      if let date, date.timeIntervalSinceNow < -24 * 3600 { remove(name) }
    }
  }

  private func copy(_ body: HTTPBody) throws -> String {
    let name = UUID().uuidString
    if mkdir(folder.path, 0o700) == 0 { File.syncFolder(of: folder) }
    do {
      let file = try File(url(name).path, O_WRONLY | O_CREAT | O_EXCL)
      try body.forEachPiece(file.write)
      try file.sync()
    } catch {
      remove(name)
      throw error
    }
    File.syncFolder(of: url(name))
    return name
  }

  /// Only the last component counts, so that a tampered store cannot name a file elsewhere.
  private func url(_ name: String) -> URL {
    folder.appendingPathComponent(String(name.split(separator: "/").last ?? ""))
  }
}
