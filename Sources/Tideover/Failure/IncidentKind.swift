/// A cause of trouble that has its own recovery.
public struct IncidentKind: Sendable, Hashable, CustomStringConvertible {
  /// The kind's name.
  public let description: String

  /// The device has no working network.
  public static let offline: IncidentKind = IncidentKind(description: "offline")
  /// An origin is down.
  public static let server: IncidentKind = IncidentKind(description: "server")
  /// An account needs a login.
  public static let auth: IncidentKind = IncidentKind(description: "auth")
  /// One write may have been applied, and cannot safely be sent again.
  public static let uncertain: IncidentKind = IncidentKind(description: "uncertain")
}
