import Foundation
import TideoverSupport

/// One instance of a service. Store this, and resolve it when it is needed: its address can change.
public struct BonjourService: Sendable, Hashable, Codable {
  /// The name to show, which may hold any text, including dots.
  public let name: String
  /// The type, such as `_http._tcp`.
  public let type: String
  /// The domain, such as `local.`.
  public let domain: String

  /// Names a service.
  public init(name: String, type: String, domain: String = "local.") {
    self.name = name
    self.type = type.hasSuffix(".") ? String(type.dropLast()) : type
    self.domain = domain.hasSuffix(".") ? domain : domain + "."
  }

  /// Compares as DNS does, ignoring ASCII case.
  public static func == (lhs: BonjourService, rhs: BonjourService) -> Bool { lhs.identity == rhs.identity }

  /// Hashes what `==` compares.
  public func hash(into hasher: inout Hasher) { hasher.combine(identity) }

  /// The DNS name of its records.
  func fullName() throws -> String {
    let parsed = try ServiceType(type, isStrict: false)
    let label = DNSName.escaped(try ServiceType.checked(name: name).utf8)
    return try [label, parsed.base, parsed.domain ?? ServiceType.checked(domain: domain)].joined(separator: ".")
  }

  private var identity: [[UInt8]] { [name, type, domain].map(\.foldedBytes) }
}

/// Where a service is now.
public struct ResolvedService: Sendable, Hashable {
  /// The service.
  public let service: BonjourService
  /// The host's name, such as `printer.local`.
  public let host: String
  /// The port.
  public let port: Int
  /// The host's IPv4 and IPv6 addresses, the most widely usable first. A link-local IPv6 address has its zone.
  public let addresses: [String]
  /// The service's attributes.
  public let txt: TXTRecord

  /// A base URL for a `CommandQueue`, or nil if the host's name cannot stand in one.
  ///
  /// For http it holds the first address, which needs no further lookup. For https it holds the host's name, which the
  /// certificate must match.
  public func baseURL(isSecure: Bool = false) -> URL? {
    let address = addresses.first.map { $0.contains(":") ? "[\($0.replacingExactly("%", with: "%25"))]" : $0 }
    let isPlain = host.allSatisfy { $0.isLetter || $0.isNumber || "-._".contains($0) }
    guard let place = isSecure ? (isPlain ? host : nil) : address else { return nil }
    return URL(string: "\(isSecure ? "https" : "http")://\(place):\(port)")
  }
}

/// What has changed since the last batch.
public struct BonjourChanges<Element: Sendable & Hashable>: Sendable {
  /// What is new.
  public let added: [Element]
  /// What has gone.
  public let removed: [Element]
  /// Everything that there is now, in the order it was found.
  public let all: [Element]
}
