import Foundation
import Tideover
import TideoverSupport

/// Downloads and uploads that go on while the app is suspended or has been ended.
///
/// ```swift
/// let transfers = try await BackgroundTransfers(at: store, session: BackgroundSession("com.example.maps"), queue: queue)
/// try await transfers.download("https://cdn.example/europe.map", to: file, id: "europe")
/// for try await transfer in transfers.updates(of: "europe") { bar.value = transfer.progress?.fraction }
/// ```
///
/// Open it at every launch, and forward the app delegate's event with `RecoveryCenter.handleBackgroundEvents`. Where
/// the system has no background sessions, transfers run in the process and resume at the next launch.
///
/// Every method throws `CommandFailure`.
public final class BackgroundTransfers: Sendable {
  /// What applies to all transfers. It is not stored, so give the same at every launch.
  public struct Configuration: Sendable {
    /// Checks a whole download before it takes its name. Throwing fails the transfer, and removes the file.
    public var validate: @Sendable (_ id: String, _ file: URL) throws -> Void = { _, _ in }
    /// How the server treats the keys of the uploads that set ``Options/usesIdempotencyKey``.
    public var idempotency: Idempotency = Idempotency()
  }

  /// How many run at once in the process. They take none of the queue's own slots.
  private static let maxInProcess: Int = 4

  private let outbox: Outbox
  private let configuration: Configuration

  /// Opens or creates a store of transfers, and goes on with those that are unfinished.
  ///
  /// - Parameters:
  ///   - file: The store. It must not be that of an outbox.
  ///   - session: The system's session, which nothing else may use.
  ///   - queue: Whose base URL, headers, credentials and middleware apply.
  ///   - configure: Changes the defaults.
  public init(
    at file: URL, session: BackgroundSession, queue: CommandQueue, configure: (inout Configuration) -> Void = { _ in }
  ) async throws {
    var configuration = Configuration()
    configure(&configuration)
    self.configuration = configuration
    outbox = try await Outbox(
      at: file, queue: queue.sibling(limit: Self.maxInProcess), kinds: [StoredDownload.self, StoredUpload.self]
    ) { [configuration] outbox in
      outbox.backgroundSession = session
      outbox.equip = { ($0 as? any StoredTransfer)?.equipped(with: configuration) ?? $0 }
    }
  }

  /// Starts a download that replaces `file`, and returns its id once it is on disk.
  ///
  /// - Parameters:
  ///   - url: A whole URL, or a path under the queue's base URL.
  ///   - file: Where it goes when it is whole.
  ///   - headers: Its own headers, which are stored.
  ///   - id: Its name. By default it is a new UUID. Asking for the same download under the same id changes nothing.
  ///   - configure: Changes its options.
  @discardableResult
  public func download(
    _ url: String, to file: URL, headers: HTTPHeaders = [:], id: String? = nil,
    configure: (inout Options) -> Void = { _ in }
  ) async throws -> String {
    var options = Options()
    configure(&options)
    let id = id ?? RandomID.make()
    let command = StoredDownload(id: id, url: url, headers: headers, file: file, options: options)
    return try await outbox.enqueue(command.equipped(with: configuration), id: id)
  }

  /// Starts an upload, and returns its id once it is on disk with a copy of its body.
  ///
  /// The system may send it twice, so a POST or PATCH is refused unless its options make it repeatable.
  ///
  /// - Parameters:
  ///   - request: The write, usually with a file or a multipart form as its body.
  ///   - id: Its name, which must not be in use. By default it is a new UUID.
  ///   - configure: Changes its options.
  @discardableResult
  public func upload(_ request: HTTPRequest, id: String? = nil, configure: (inout Options) -> Void = { _ in })
    async throws -> String
  {
    var options = Options()
    configure(&options)
    return try await outbox.enqueue(StoredUpload(request, options: options).equipped(with: configuration), id: id)
  }

  /// The transfer with this id, from this launch or an earlier one.
  public func transfer(_ id: String) async throws -> Transfer? { try await outbox.entry(id).map(transfer(of:)) }

  /// The transfers of the signed-in account and those that need no sign-in, oldest first.
  public var all: [Transfer] { get async throws { try await outbox.entries().map(transfer(of:)) } }

  /// A transfer now and after changes, up to the one that ends it. A slow reader gets only the latest.
  public func updates(of id: String) -> AsyncThrowingStream<Transfer, any Error> {
    let (changes, continuation) = AsyncStream.makeStream(of: Void.self, bufferingPolicy: .bufferingNewest(1))
    let watches = [
      outbox.parts.store.changes.observe { continuation.yield() },
      outbox.parts.progress.changes.observe { if $0 == id { continuation.yield() } },
    ]
    continuation.yield()
    let isOver = Locked(false)
    return AsyncThrowingStream { [self] in
      defer { withExtendedLifetime(watches) {} }
      guard !isOver.current else { return nil }
      for await _ in changes {
        guard let transfer = try await transfer(id) else { throw CommandFailure.missing(id) }
        isOver.exchange(transfer.state != .pending)
        return transfer
      }
      return nil
    }
  }

  /// Waits until a transfer has ended, and returns it or throws its failure. Cancelling the task ends only the waiting.
  @discardableResult
  public func result(of id: String) async throws -> Transfer {
    for try await transfer in updates(of: id) where transfer.state != .pending {
      if let failure = transfer.failure, transfer.state != .succeeded { throw failure }
      return transfer
    }
    throw CancellationError()
  }

  /// Starts a transfer again that has ended without success. An `unknown` upload may then be applied twice.
  public func retry(_ id: String) async throws {
    guard try await outbox.entry(id)?.state == .unknown else { return try await outbox.retry(id) }
    try await outbox.resolve(id, wasApplied: false)
  }

  /// Forgets a transfer, and cancels it if it is unfinished. An upload may have landed even so.
  ///
  /// A transfer stays until it is removed. The file of a finished download is left alone.
  public func remove(_ id: String) async throws {
    let entry = try await outbox.discard(id, evenInFlight: true)
    if entry.state != .succeeded { entry.command(as: StoredDownload.self)?.download.removePartialFile() }
  }

  /// Closes the store. The system carries on with what it has, and the next opening finds the results.
  public func close() async { await outbox.close() }

  private func transfer(of entry: OutboxEntry) -> Transfer {
    Transfer(entry, progress: outbox.parts.progress[entry.id])
  }
}
