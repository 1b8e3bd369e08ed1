import Foundation
import TideoverSupport

/// A body as one temporary file, which is the form that URLSession streams. It is removed on release.
final class UploadFile: Sendable {
  let url: URL = FileManager.default.temporaryDirectory.appendingPathComponent("tideover-upload-\(UUID().uuidString)")

  init(_ body: HTTPBody) throws {
    do { try body.forEachPiece(File(url.path, O_WRONLY | O_CREAT | O_EXCL).write) } catch {
      throw TransportError.local(error, stage: .notSent)
    }
  }

  deinit { unlink(url.path) }
}
