import Foundation
import TideoverSupport

/// A body as one file, which is the form that URLSession streams.
final class UploadFile: Sendable {
  let url: URL

  /// Set if this is the app's own file. Otherwise it is a temporary one, which is removed on release.
  private let original: FileSnapshot?

  /// Uses the app's file where it is. Throws if it has changed.
  init(_ original: FileSnapshot) throws {
    // URLSession could take a link's own size for that of the content.
    url = URL(fileURLWithPath: original.path).resolvingSymlinksInPath()
    self.original = original
    try checkUnchanged(stage: .notSent)
  }

  /// Copies a body into a temporary file. It blocks, and asks `isCancelled` before each piece.
  init(assembling body: HTTPBody, isCancelled: () -> Bool) throws {
    url = FileManager.default.temporaryDirectory.appendingPathComponent("tideover-upload-\(UUID().uuidString)")
    original = nil
    do {
      let file = try File(url.path, O_WRONLY | O_CREAT | O_EXCL)
      try body.forEachPiece { piece in
        guard !isCancelled() else { throw TransportError(.cancelled, stage: .notSent) }
        try file.write(piece)
      }
    } catch {
      throw TransportError.local(error, stage: .notSent)
    }
  }

  deinit { if original == nil { unlink(url.path) } }

  /// Throws a transport's error with this stage if the app has changed its file since the request was made.
  func checkUnchanged(stage: TransportError.Stage) throws {
    do { _ = try original?.open() } catch { throw TransportError.local(error, stage: stage) }
  }
}
