import Foundation
import Tideover
import TideoverSupport

/// A private HTTP cache on disk (RFC 9111, RFC 5861), bounded in size and kept apart by account.
///
/// ```swift
/// let queue = CommandQueue(baseURL: api) { $0.cache = HTTPCache(folder: folder) }
/// let feed = try await queue.run(Request<Feed>.get("/feed").withAge(.staleOnFailure))
/// ```
///
/// A reply is stored only after its command has decoded and validated it. A damaged cache is a miss, never an error.
public final class HTTPCache: Sendable {
  /// How a cache behaves.
  public struct Configuration: Sendable {
    /// The most bytes of replies to keep. The least recently used go first, and one over half of this is not kept.
    public var maxBytes: Int = 100 << 20
    /// Whether `stale-while-revalidate` is honoured. A process that exits at once would never revalidate.
    public var revalidatesInBackground: Bool = true
  }

  /// What makes two reads identical.
  struct Identity: Hashable {
    let owner: Data
    let headers: HTTPHeaders
    let policy: CachePolicy
  }

  let configuration: Configuration
  let store: ReplyStore

  /// By the digest of their URL.
  private let fetches: Locked<[Data: [(identity: Identity, fetch: SharedFetch, members: Int)]]> = Locked([:])
  private let changeCount: Locked<Int> = Locked(0)

  /// Makes a cache in `folder`, which is created when it is first needed.
  public init(folder: URL, configure: (inout Configuration) -> Void = { _ in }) {
    var configuration = Configuration()
    configure(&configuration)
    self.configuration = configuration
    store = ReplyStore(folder: folder, maxBytes: configuration.maxBytes)
  }

  /// The bytes of replies that are stored.
  public var storedBytes: Int { get async { await store.size } }

  /// Removes every reply of every account, and keeps those in flight from being stored.
  public func removeAll() async {
    invalidateFetches()
    await store.removeAll()
  }

  /// Joins the open fetch for a request, or starts one. Ending the registration leaves it.
  func join(_ url: Data, _ identity: Identity) -> (SharedFetch, Registration) {
    let fetch = fetches.withLock { fetches in
      let count = changeCount.current
      if let index = fetches[url]?.firstIndex(where: { $0.identity == identity && $0.fetch.isOpen }),
        let open = fetches[url]?[index].fetch
      {
        guard open.changeCount != count else {
          fetches[url]?[index].members += 1
          return open
        }
        // It began before a write. If its reply came last, it would replace the newer one.
        open.invalidate()
      }
      let fetch = SharedFetch(changeCount: count)
      fetches[url, default: []].append((identity, fetch, 1))
      return fetch
    }
    let membership = Registration { [fetches] in
      fetches.withLock { fetches in
        guard let index = fetches[url]?.firstIndex(where: { $0.fetch === fetch }) else { return }
        fetches[url]?[index].members -= 1
        if fetches[url]?[index].members == 0 { fetches[url]?.remove(at: index) }
        if fetches[url]?.isEmpty == true { fetches[url] = nil }
      }
    }
    return (fetch, membership)
  }

  /// After any change, no read joins a fetch from before it. What has one of its topics is stale as well.
  func follow(_ change: ChangeLog.Change) {
    changeCount.withLock { $0 += 1 }
    guard !change.topics.isEmpty else { return }
    fetches.withLock { fetches in
      for entry in fetches.values.joined() where !entry.fetch.topics.isDisjoint(with: change.topics) {
        entry.fetch.invalidate()
      }
    }
    store.invalidate(topics: change.topics)
  }

  /// A write may have changed what these URLs hold.
  func invalidate(_ urls: [String]) async {
    let digests = urls.map { Data(digestOf: [$0]) }
    fetches.withLock { fetches in
      for entry in digests.flatMap({ fetches[$0] ?? [] }) { entry.fetch.invalidate() }
    }
    await store.invalidate(digests)
  }

  /// Keeps every reply that is in flight from being stored.
  private func invalidateFetches() { fetches.withLock { for entry in $0.values.joined() { entry.fetch.invalidate() } } }

  /// Names whose reply something is. Credentials that name no account could be anyone's, so their token stands for them.
  static func owner(account: String?, token: String?, headers: HTTPHeaders) -> Data {
    Data(digestOf: [account, account == "" ? token : nil, headers["Authorization"], headers["Cookie"]])
  }
}

extension HTTPCache: AccountData {
  /// Replies that needed no sign-in go too, since pictures from a CDN also show what the user was looking at.
  package func erase(account: String) async throws {
    invalidateFetches()
    let owners = [account, nil].map { Self.owner(account: $0, token: nil, headers: [:]) }
    // An account with no name is filed under each of its past tokens, which are gone.
    guard await store.removeAll(of: account.isEmpty ? nil : owners) else {
      throw CommandFailure(.storage, detail: "The cache could not be erased.")
    }
  }
}
