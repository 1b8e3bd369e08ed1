/// Another command, with a different output. ``Command/map(_:)`` and ``Command/withResponse()`` make one.
///
/// It is sent, retried and reconciled exactly as the command that it wraps.
public struct MappedCommand<Base: Command, Output: Sendable>: Command {
  /// The command that it wraps.
  public let base: Base
  /// How it is scheduled and recovered. They start as the wrapped command's options.
  public var options: CommandOptions

  let transform: @Sendable (Base.Output, HTTPResponse) throws -> Output

  /// Builds the wrapped command's request.
  public func makeRequest(using coder: Coder) throws -> HTTPRequest { try base.makeRequest(using: coder) }

  /// Decodes as the wrapped command does, and transforms its output.
  public func decode(_ response: HTTPResponse, using coder: Coder) throws -> Output {
    try transform(base.decode(response, using: coder), response)
  }

  /// Asks the server as the wrapped command does, and transforms the output that it finds.
  public func reconcile(_ context: ReconcileContext) async throws -> Reconciliation<Output> {
    try await base.reconcile(context).map { try transform($0, HTTPResponse(status: 204)) }
  }
}

/// A command's output together with the response that it was decoded from.
public struct Responded<Value: Sendable>: Sendable {
  /// What the command would have returned by itself, decoded from ``response``.
  public let value: Value
  /// The response. For a write whose reply was lost and which proved to be applied, it is an empty 204.
  public let response: HTTPResponse
}

extension Command {
  /// This command, with its output transformed.
  ///
  /// ```swift
  /// let names = try await queue.run(Request<[User]>.get("/users").map { $0.map(\.name) })
  /// ```
  ///
  /// - Parameter transform: It runs off the main thread, as part of decoding. Throwing makes a payload failure.
  /// - Returns: A command that sends the same request.
  public func map<New: Sendable>(_ transform: @escaping @Sendable (Output) throws -> New) -> MappedCommand<Self, New> {
    MappedCommand(base: self, options: options) { output, _ in try transform(output) }
  }

  /// This command, with the response beside its output, for when you also need the status or a header.
  ///
  /// ```swift
  /// let users = try await queue.run(Request<[User]>.get("/users").withResponse())
  /// let total = users.response.headers["X-Total-Count"]
  /// ```
  public func withResponse() -> MappedCommand<Self, Responded<Output>> {
    MappedCommand(base: self, options: options) { Responded(value: $0, response: $1) }
  }
}
