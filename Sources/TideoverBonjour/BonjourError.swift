import Foundation

/// Why browsing, resolving or advertising failed.
public struct BonjourError: Error, Sendable, CustomStringConvertible, LocalizedError {
  /// What went wrong.
  public struct Kind: Sendable, Hashable, CustomStringConvertible {
    /// The kind's name.
    public let description: String

    /// A name, type, domain, port or TXT entry breaks the rules. Nothing was sent.
    public static let invalidInput: Kind = Kind(description: "invalidInput")
    /// The system's mDNS daemon is not running.
    public static let noDaemon: Kind = Kind(description: "noDaemon")
    /// The user has not allowed the app on the local network.
    public static let localNetworkDenied: Kind = Kind(description: "localNetworkDenied")
    /// The app's Info.plist does not list the service type.
    public static let typeNotDeclared: Kind = Kind(description: "typeNotDeclared")
    /// The service did not answer in time.
    public static let timeout: Kind = Kind(description: "timeout")
    /// The daemon refused for another reason, which ``BonjourError/code`` gives.
    public static let refused: Kind = Kind(description: "refused")
  }

  /// What went wrong.
  public let kind: Kind
  /// The cause, and what to do about it.
  public let description: String
  /// The `dns_sd` error code, if the daemon gave one.
  public private(set) var code: Int?

  /// The same as ``description``.
  public var errorDescription: String? { description }

  private static let policyDeniedCode: Int32 = -65570
  static let denial: BonjourError = BonjourError(code: policyDeniedCode)

  init(_ kind: Kind, _ description: String) {
    self.kind = kind
    self.description = description
  }

  /// The numbers are spelled out, because Avahi's header lacks the newer names.
  init(code: Int32) {
    switch code {
    case -65537, -65563, -65569:  // Unknown, which is all that Avahi says; ServiceNotRunning; DefunctConnection
      self.init(
        .noDaemon,
        "The mDNS daemon is not running. On Linux, install avahi-daemon and dbus, and start both "
          + "(systemctl start avahi-daemon).")
    case Self.policyDeniedCode:
      self.init(.localNetworkDenied, "Access to the local network is not allowed. It can be turned on in Settings.")
    case -65555:  // NoAuth
      self.init(.typeNotDeclared, "The service type must be listed under NSBonjourServices in the app's Info.plist.")
    default:
      self.init(.refused, "The mDNS daemon refused the request, with error \(code).")
    }
    self.code = Int(code)
  }

  /// Whether the same request may work later.
  var mayPass: Bool { kind == .noDaemon || kind == .localNetworkDenied }
  var isNameConflict: Bool { code == -65548 }
}
