import TideoverSupport

/// Where credentials are kept between launches. It is called off the main thread, one call at a time, and may block.
public protocol CredentialStore: Sendable {
  /// The stored credentials, or nil if there are none. Throwing, as a locked Keychain does, is not a sign-out.
  func load() throws -> Credentials?

  /// Replaces the stored credentials, or removes them.
  func save(_ credentials: Credentials?) throws
}

/// Keeps credentials for as long as the process runs.
public final class MemoryCredentialStore: CredentialStore {
  private let stored: Locked<Credentials?>

  /// Makes a store, signed in already if `credentials` are given.
  public init(_ credentials: Credentials? = nil) { stored = Locked(credentials) }

  /// The stored credentials.
  public func load() -> Credentials? { stored.current }

  /// Replaces the stored credentials.
  public func save(_ credentials: Credentials?) { stored.exchange(credentials) }
}
