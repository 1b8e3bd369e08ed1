#if canImport(Security)
/// Keeps credentials in the Keychain, on this device only, readable after its first unlock.
public struct KeychainCredentialStore: CredentialStore {
  private let item: KeychainItem

  /// Makes a store for one item, which `accessGroup` can share with the app's extensions.
  public init(service: String, accessGroup: String? = nil) {
    item = KeychainItem(service: service, name: "credentials", accessGroup: accessGroup)
  }

  /// The item's credentials, or nil if there is no item.
  public func load() throws -> Credentials? { try item.loadCredentials() }

  /// Replaces the item, or removes it.
  public func save(_ credentials: Credentials?) throws { try item.saveCredentials(credentials) }
}
#endif
