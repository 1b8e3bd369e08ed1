import TideoverSupport

/// One step in a command's life. Printing one shows no credentials.
public struct CommandEvent: Sendable, CustomStringConvertible {
  /// Which step it is.
  public struct Kind: Sendable, Hashable, CustomStringConvertible {
    /// The step's name.
    public let description: String

    /// The command joined the queue.
    public static let submitted: Kind = Kind(description: "submitted")
    /// An attempt began.
    public static let attemptStarted: Kind = Kind(description: "attemptStarted")
    /// An attempt ended.
    public static let attemptEnded: Kind = Kind(description: "attemptEnded")
    /// The command has its result.
    public static let completed: Kind = Kind(description: "completed")
  }

  /// Which step it is.
  public let kind: Kind
  /// The handle's id.
  public let id: Int
  /// The type of the command.
  public let commandType: any Command.Type
  /// The method and URL, without the query; nil if the request could not be built.
  public let request: String?
  /// The attempt's number, from 1.
  public internal(set) var attempt: Int?
  /// The status of the attempt's reply.
  public internal(set) var status: Int?
  /// How long the attempt took.
  public internal(set) var duration: Duration?
  /// Where the attempt's time went. It is set when an attempt ends that began while the events were being read.
  public internal(set) var metrics: AttemptMetrics?
  /// Why the attempt or the command failed.
  public internal(set) var error: (any Error)?

  /// One line for a log.
  public var description: String {
    let parts = [
      "#\(id) \(kind)", request, attempt.map { "attempt \($0)" }, status.map { "status \($0)" },
      duration.map { "\(Int64($0.seconds * 1000)) ms" }, error.map { "\($0)" },
    ]
    return parts.compactMap { $0 }.joined(separator: ", ")
  }
}
