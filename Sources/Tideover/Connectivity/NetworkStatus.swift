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

  /// The kind of interface that leads to the internet, or nil if none does.
  public var interface: Interface?
  /// Whether data costs money, as on cellular or a personal hotspot.
  public var isExpensive: Bool = false
  /// Whether the user has asked to save data.
  public var isConstrained: Bool = false

  /// Makes a status that is neither expensive nor constrained.
  public init(interface: Interface?) { self.interface = interface }

  /// Whether some interface leads to the internet.
  public var isOnline: Bool { interface != nil }

  /// No network at all.
  public static let offline: NetworkStatus = NetworkStatus(interface: nil)
}
