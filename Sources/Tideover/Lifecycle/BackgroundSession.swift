/// Names the system's service that carries transfers while the app is suspended or has been ended.
public struct BackgroundSession: Sendable, Hashable {
  /// The same at every launch, and used by only one store in one process. An extension needs its own.
  public var identifier: String
  /// The app group whose container holds the store. An extension must set it.
  public var appGroup: String?
  /// How long the system may try one request by itself. The library then starts another, when the app next runs.
  ///
  /// A request is handed over only if its idempotency key and its entry will last this long.
  public var maxTaskDuration: Duration = .seconds(12 * 3600)

  /// Makes a session's name, such as `com.example.notes.transfers`.
  public init(_ identifier: String) { self.identifier = identifier }
}
