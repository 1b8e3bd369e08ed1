/// A piece of network work: it builds a request, and decodes the response into its output.
///
/// ``Request`` is the ready-made one. Write your own to give a call a name that can be observed or stored.
public protocol Command<Output>: Sendable {
  /// What the command yields.
  associatedtype Output: Sendable

  /// How the command is scheduled and recovered.
  var options: CommandOptions { get }

  /// Builds the request. It is called once, on submission, so every attempt sends the same bytes.
  func makeRequest(using coder: Coder) throws -> HTTPRequest

  /// Turns an accepted response into the output. Throwing makes a payload failure.
  func decode(_ response: HTTPResponse, using coder: Coder) throws -> Output

  /// Asks the server whether a write that was left in doubt did happen. Throwing counts as "cannot tell yet".
  func reconcile(_ context: ReconcileContext) async throws -> Reconciliation<Output>
}

extension Command {
  /// The default options.
  public var options: CommandOptions { CommandOptions() }

  /// By default a command has no way to ask.
  public func reconcile(_ context: ReconcileContext) async throws -> Reconciliation<Output> { .unavailable }
}

extension Command where Output: Decodable {
  /// Decodes with ``Coder/decode(_:from:)``.
  public func decode(_ response: HTTPResponse, using coder: Coder) throws -> Output {
    try coder.decode(Output.self, from: response)
  }
}

extension Command where Output == Void {
  /// Ignores the body, beyond checking its envelope if one is expected.
  ///
  /// It also throws if a write was redirected to an HTML page; see ``CommandOptions/acceptsPageAfterRedirect``.
  public func decode(_ response: HTTPResponse, using coder: Coder) throws { try coder.ignoreBody(of: response) }
}
