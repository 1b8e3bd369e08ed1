/// What a ``Loadable`` has to show.
public struct LoadPhase: Sendable, Hashable, CustomStringConvertible {
  /// The phase as it is spelled in code, such as `stale`. It is for logs, and is not localised.
  public let description: String

  /// The server's value has not come yet.
  public static let loading: LoadPhase = LoadPhase(description: "loading")
  /// The value is current.
  public static let fresh: LoadPhase = LoadPhase(description: "fresh")
  /// The value may be out of date, and its age should be shown.
  public static let stale: LoadPhase = LoadPhase(description: "stale")
  /// There is no value from the server, only a failure.
  public static let failed: LoadPhase = LoadPhase(description: "failed")
}
