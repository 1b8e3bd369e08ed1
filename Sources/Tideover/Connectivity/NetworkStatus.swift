/// What the system believes about the device's network.
public struct NetworkStatus: Sendable, Hashable {
  /// A kind of network interface.
  public struct Interface: Sendable, Hashable, CustomStringConvertible {
    /// The kind's name.
    public let description: String

    /// Wi-Fi.
    public static let wifi: Interface = Interface(description: "wifi")
    /// Mobile data.
    public static let cellular: Interface = Interface(description: "cellular")
    /// Ethernet.
    public static let wired: Interface = Interface(description: "wired")
    /// A tunnel, or anything else.
    public static let other: Interface = Interface(description: "other")
  }

  /// A setting that keeps this app off a network which the device has. Only the user can change it.
  public struct Restriction: Sendable, Hashable, CustomStringConvertible {
    /// The restriction's name.
    public let description: String
    /// A sentence that tells the user what to change.
    package let message: String

    /// Cellular data is turned off for this app.
    public static let cellularDenied: Restriction = Restriction(
      description: "cellularDenied",
      message: "Cellular data is turned off for this app. You can turn it on in Settings.")
    /// Wi-Fi is turned off for this app.
    public static let wifiDenied: Restriction = Restriction(
      description: "wifiDenied", message: "Wi-Fi is turned off for this app. You can turn it on in Settings.")
    /// The app may not reach devices on the local network. The internet still works, so a failure reports this, as
    /// ``CommandFailure/restriction``, while the status is online.
    public static let localNetworkDenied: Restriction = Restriction(
      description: "localNetworkDenied",
      message:
        "Local Network access is turned off for this app. You can turn it on in Settings, under Privacy & Security.")
  }

  /// The kind of interface that leads to the internet, or nil if none does.
  public var interface: Interface?
  /// Whether data costs money, as on cellular or a personal hotspot.
  public var isExpensive: Bool = false
  /// Whether the user has asked to save data.
  public var isConstrained: Bool = false
  /// The setting that is the reason for being offline, if one is. It is always nil on Linux.
  ///
  /// It takes no part in `==`, so a restricted status still equals ``offline``.
  public var restriction: Restriction?

  /// Makes a status that is neither expensive nor constrained.
  public init(interface: Interface?) { self.interface = interface }

  /// Whether some interface leads to the internet.
  public var isOnline: Bool { interface != nil }

  /// No network at all.
  public static let offline: NetworkStatus = NetworkStatus(interface: nil)

  /// Compares all but ``restriction``.
  public static func == (lhs: NetworkStatus, rhs: NetworkStatus) -> Bool {
    lhs.interface == rhs.interface && lhs.isExpensive == rhs.isExpensive && lhs.isConstrained == rhs.isConstrained
  }

  /// Hashes what `==` compares.
  public func hash(into hasher: inout Hasher) {
    hasher.combine(interface)
    hasher.combine(isExpensive)
    hasher.combine(isConstrained)
  }
}
