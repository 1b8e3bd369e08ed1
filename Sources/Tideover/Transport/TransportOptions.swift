import Foundation

/// The settings that both built-in transports share.
public struct TransportOptions: Sendable {
  /// A PEM file of authorities to trust in place of the system's.
  public var authorityFile: URL?
  /// For each host, in lower case: Base64 SHA-256 hashes of public keys, of which its certificate must hold one.
  public var pinnedKeys: [String: [String]] = [:]
  /// For each host, in lower case: the certificate to offer it.
  public var clientCertificates: [String: ClientCertificate] = [:]
  /// The proxy to go through.
  public var proxy: Proxy = .system
  /// The most bytes of headers to accept in one reply.
  public var maxHeaderBytes: Int = 256 << 10

  /// Makes the default options.
  public init() {}
}

/// A client's certificate and private key, in a PKCS #12 file.
public struct ClientCertificate: Sendable, CustomReflectable {
  let file: URL
  let password: String

  /// Names the file and its password.
  public init(pkcs12 file: URL, password: String) {
    self.file = file
    self.password = password
  }

  /// A mirror without the password.
  public var customMirror: Mirror { Mirror(self, children: ["file": file]) }
}

/// How requests reach their server.
public struct Proxy: Sendable, Hashable, CustomReflectable {
  let isSystem: Bool
  let url: URL?

  /// The system's settings: on Linux, the `http_proxy`, `https_proxy` and `no_proxy` variables. Loopback is exempt.
  public static let system: Proxy = Proxy(isSystem: true, url: nil)
  /// No proxy, whatever the system says.
  public static let direct: Proxy = Proxy(isSystem: false, url: nil)

  /// An HTTP proxy for every request. The URL may hold a user name and password.
  public static func http(_ url: URL) -> Proxy { Proxy(isSystem: false, url: url) }

  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}
