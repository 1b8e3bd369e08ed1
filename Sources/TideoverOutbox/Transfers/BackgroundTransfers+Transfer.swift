import Foundation
import Tideover

extension BackgroundTransfers {
  /// How one transfer is carried. These are stored with it.
  public struct Options: Sendable, Codable {
    /// Declares that the URL never redirects to another origin. Without this, a transfer with credentials is refused.
    public var staysOnItsOrigin: Bool = false
    /// Whether it carries the queue's credentials, when it goes to their origin.
    public var requiresSignIn: Bool = true
    /// Whether it may use cellular data or a hotspot.
    public var allowsExpensiveNetwork: Bool = true
    /// Whether it may run in Low Data Mode.
    public var allowsConstrainedNetwork: Bool = true
    /// Whether sending an upload twice is harmless; nil leaves that to its method and its key.
    public var isRepeatable: Bool?
    /// Whether an upload gets an idempotency key, which makes it repeatable.
    public var usesIdempotencyKey: Bool = false
    /// What an upload changes. Reads with one of these topics turn stale when it has succeeded.
    public var topics: Set<String> = []
  }

  /// One download or upload, as it was when it was read.
  public struct Transfer: Sendable, Identifiable {
    /// The id that `download` or `upload` returned.
    public let id: String
    /// Where it stands. An upload is `unknown` if it may have been applied, and cannot be sent again safely.
    public let state: OutboxEntry.State
    /// Where a download goes. It is nil for an upload.
    public let file: URL?
    /// How far it has come, if it is under way and that is known.
    public let progress: TransferProgress?
    /// The latest failure; while it is pending, why it has not ended yet.
    public let failure: CommandFailure?
    /// The reply that ended it. A download's is without its body.
    public let response: HTTPResponse?

    init(_ entry: OutboxEntry, progress: TransferProgress?) {
      id = entry.id
      state = entry.state
      file = entry.command(as: StoredDownload.self)?.file
      self.progress = entry.state == .pending ? progress : nil
      var failure = entry.failure
      failure?.isWrite = file == nil
      self.failure = failure
      response = entry.response
    }
  }
}
