/// Takes a reply's body piece by piece, in place of memory. A transport calls it from one thread at a time.
///
/// A transport that ignores the sink still works: the body that it returns is passed on afterwards.
public protocol ResponseSink: Sendable {
  /// Whether ``pauses(until:)`` can ever return true.
  var mayPause: Bool { get }

  /// Sees the status and headers. Returning false leaves the body to be returned in the response as usual.
  func begin(_ head: HTTPResponse) throws -> Bool

  /// Takes the next piece. The limit on a body in memory does not apply.
  func write(_ bytes: UnsafeRawBufferPointer) throws

  /// Asked between pieces. If it returns true, the transport stops reading until `resume` is called.
  func pauses(until resume: @escaping @Sendable () -> Void) -> Bool
}
