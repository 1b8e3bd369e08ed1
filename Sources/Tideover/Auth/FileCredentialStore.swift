import Foundation

/// Keeps credentials in a JSON file that only its owner can read, and replaces it atomically.
public struct FileCredentialStore: CredentialStore {
  private let file: PrivateFile

  /// Makes a store for `file`, which need not exist yet.
  public init(_ file: URL) { self.file = PrivateFile(url: file, maxBytes: 1 << 20) }

  /// The file's credentials, or nil if there is no file.
  public func load() throws -> Credentials? { try file.loadCredentials() }

  /// Replaces the file, or removes it.
  public func save(_ credentials: Credentials?) throws { try file.saveCredentials(credentials) }
}
