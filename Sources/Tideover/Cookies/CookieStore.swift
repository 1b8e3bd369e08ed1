import Foundation

/// Where a ``CookieJar`` keeps its cookies between launches. It is called off the main thread, one call at a time.
///
/// The data holds secrets, and should be kept as safely as a password.
public protocol CookieStore: Sendable {
  /// The data that was last saved, or nil if there is none. If it throws, commands wait a little and ask again.
  func load() throws -> Data?

  /// Replaces the stored data, or removes it.
  func save(_ data: Data?) throws
}

/// Keeps cookies in a JSON file that only its owner can read, and replaces it atomically.
public struct FileCookieStore: CookieStore {
  private let file: PrivateFile

  /// Makes a store for `file`, which need not exist yet.
  public init(_ file: URL) { self.file = PrivateFile(url: file, maxBytes: 128 << 20) }

  /// The file's content, or nil if there is no file.
  public func load() throws -> Data? { try file.read() }

  /// Replaces the file, or removes it.
  public func save(_ data: Data?) throws { try file.saveCookies(data) }
}

#if canImport(Security)
/// Keeps cookies in the Keychain, on this device only, readable after its first unlock.
public struct KeychainCookieStore: CookieStore {
  private let item: KeychainItem

  /// Makes a store for one item. It can have the same `service` as a ``KeychainCredentialStore``.
  public init(service: String, accessGroup: String? = nil) {
    item = KeychainItem(service: service, name: "cookies", accessGroup: accessGroup)
  }

  /// The item's content, or nil if there is no item.
  public func load() throws -> Data? { try item.read() }

  /// Replaces the item, or removes it.
  public func save(_ data: Data?) throws { try item.saveCookies(data) }
}
#endif
