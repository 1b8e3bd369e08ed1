import Tideover

/// How one command uses its queue's cache.
public struct CachePolicy: Sendable, Hashable {
  private let name: String

  /// Does what RFC 9111 and RFC 5861 say.
  public static let followProtocol: CachePolicy = CachePolicy(name: "followProtocol")
  /// Fetches the whole reply again, and stores it.
  public static let reload: CachePolicy = CachePolicy(name: "reload")
  /// Takes what is stored, however old, or fails as `notCached`. Nothing is sent.
  public static let cacheOnly: CachePolicy = CachePolicy(name: "cacheOnly")
  /// Follows the protocol, but if the network or the server fails, takes a stale reply instead of waiting.
  public static let staleOnFailure: CachePolicy = CachePolicy(name: "staleOnFailure")

  /// Asks the server, with validators.
  package static let revalidate: CachePolicy = CachePolicy(name: "revalidate")
}

extension CommandOptions {
  /// How a read uses the queue's cache. Any policy but the default needs the queue to have one.
  public var cachePolicy: CachePolicy {
    get { settings[PolicySetting.self]?.policy ?? .followProtocol }
    set { settings[PolicySetting.self] = newValue == .followProtocol ? nil : PolicySetting(policy: newValue) }
  }
}

extension CommandQueue.Configuration {
  /// The cache for this queue's reads, which its writes invalidate.
  public var cache: HTTPCache? {
    get { settings[CacheSetting.self]?.cache }
    set { settings[CacheSetting.self] = newValue.map(CacheSetting.init) }
  }
}

extension CommandFailure.Kind {
  /// The command may use only the cache, and nothing usable is there.
  public static let notCached: Self = Self("notCached", "This is not available offline.")
}
