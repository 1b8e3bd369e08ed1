#if canImport(Security)
import Foundation
import Security

/// Keeps credentials in the Keychain, on this device only, readable after its first unlock.
public struct KeychainCredentialStore: CredentialStore {
  private let service: String
  private let accessGroup: String?

  /// Makes a store for one item, which `accessGroup` can share with the app's extensions.
  public init(service: String, accessGroup: String? = nil) {
    self.service = service
    self.accessGroup = accessGroup
  }

  /// The item's credentials, or nil if there is no item.
  public func load() throws -> Credentials? {
    var query = item
    query[kSecReturnData as String] = true
    var result: CFTypeRef?
    let status = SecItemCopyMatching(query as CFDictionary, &result)
    if status == errSecItemNotFound { return nil }
    try check(status)
    return try Credentials(stored: result as? Data ?? Data(), place: "The Keychain item")
  }

  /// Replaces the item, or removes it.
  public func save(_ credentials: Credentials?) throws {
    guard let credentials else {
      let status = SecItemDelete(item as CFDictionary)
      return try check(status == errSecItemNotFound ? errSecSuccess : status)
    }
    let values: [String: Any] = [
      kSecValueData as String: try credentials.stored(replacing: nil, place: "The Keychain item"),
      kSecAttrAccessible as String: kSecAttrAccessibleAfterFirstUnlockThisDeviceOnly,
    ]
    let status = SecItemUpdate(item as CFDictionary, values as CFDictionary)
    try check(status == errSecItemNotFound ? SecItemAdd(item.merging(values) { $1 } as CFDictionary, nil) : status)
  }

  private var item: [String: Any] {
    var query: [String: Any] = [
      kSecClass as String: kSecClassGenericPassword, kSecAttrService as String: service,
      kSecAttrAccount as String: "credentials", kSecUseDataProtectionKeychain as String: true,
    ]
    query[kSecAttrAccessGroup as String] = accessGroup
    return query
  }

  private func check(_ status: OSStatus) throws {
    guard status == errSecSuccess else { throw NSError(domain: NSOSStatusErrorDomain, code: Int(status)) }
  }
}
#endif
