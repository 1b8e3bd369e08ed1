extension CommandFailure {
  /// Matches failures by their status in a `catch` or a `switch`. ``CommandFailure/status(_:)-(Int)`` makes one.
  public struct StatusPattern: Sendable {
    fileprivate let statuses: ClosedRange<Int>

    /// Whether `error` is a failure whose reply has one of the pattern's statuses.
    public static func ~= (pattern: StatusPattern, error: any Error) -> Bool {
      guard let failure = error as? CommandFailure, failure.kind == .status else { return false }
      return failure.response.map { pattern.statuses.contains($0.status) } ?? false
    }
  }

  /// A pattern for a reply that was not accepted because of this status.
  ///
  /// ```swift
  /// do { note = try await queue.run(request) }
  /// catch CommandFailure.status(404) { note = nil }
  /// ```
  public static func status(_ status: Int) -> StatusPattern { StatusPattern(statuses: status...status) }

  /// A pattern for a reply that was not accepted because of one of these statuses, as in `.status(500...599)`.
  public static func status(_ statuses: ClosedRange<Int>) -> StatusPattern { StatusPattern(statuses: statuses) }
}

extension CommandFailure.Kind {
  /// Lets `catch CommandFailure.Kind.timeout` match a failure of that kind.
  public static func ~= (kind: Self, error: any Error) -> Bool { (error as? CommandFailure)?.kind == kind }
}
