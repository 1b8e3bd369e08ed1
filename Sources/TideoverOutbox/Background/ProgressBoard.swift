import Tideover
import TideoverSupport

/// How far each entry has come that continues in the background, whoever is carrying it.
final class ProgressBoard: Sendable {
  /// Told the id of each entry that has moved.
  let changes: Broadcast<String> = Broadcast()

  private let latest: Locked<[String: TransferProgress]> = Locked([:])

  subscript(id: String) -> TransferProgress? { latest.withLock { $0[id] } }

  func set(_ progress: TransferProgress?, for id: String) {
    latest.withLock { $0[id] = progress }
    changes.send(id)
  }

  /// Shows the progress of a run in this process, until it ends.
  func follow(_ handle: AnyCommandHandle, for id: String) {
    Task { [updates = handle.progress] in
      for await progress in updates { set(progress, for: id) }
      set(nil, for: id)
    }
  }
}
