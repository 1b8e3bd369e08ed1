/// An error that a reply's body states, and what it means for the command.
struct StatedError: Sendable {
  /// Finds the error in a reply, for a protocol that has its own shape for errors, such as GraphQL or OAuth 2.
  typealias Reader = @Sendable (HTTPResponse) -> StatedError?

  var error: ApplicationError
  /// The recovery that it calls for.
  var route: IncidentKind?
  /// Whether a write may have been applied all the same.
  var leavesDoubt: Bool = false
}
