import Foundation
import TideoverSupport

/// The ready-made command.
///
/// `Output` may be any `Decodable` type, an optional one, `Data`, `String`, `Void` or ``HTTPResponse``. Any other
/// type needs ``decoding(_:)``.
///
/// ```swift
/// let user = try await queue.run(Request<User>.get("/users/\(segment: name)", query: ["fields": "all"]))
/// ```
public struct Request<Output: Sendable>: Command {
  /// The method, URL and headers, and the body unless it is JSON still to be encoded.
  public var http: HTTPRequest
  /// How the command is scheduled and recovered.
  public var options: CommandOptions = CommandOptions()

  private var json: (@Sendable (Coder) throws -> HTTPBody)?
  private var decoder: (@Sendable (HTTPResponse, Coder) throws -> Output)?
  private var reconciler: (@Sendable (ReconcileContext) async throws -> Reconciliation<Output>)?
  private var validators: [@Sendable (Output) throws -> Void] = []

  /// Makes a command from any request.
  public init(_ http: HTTPRequest) { self.http = http }

  /// Makes a command whose body is a value, encoded by the queue's encoder.
  public init(_ http: HTTPRequest, json: some Encodable & Sendable) {
    self.http = http
    self.json = { try $0.encode(json) }
  }

  /// A copy with changed options.
  public func with(_ change: (inout CommandOptions) -> Void) -> Request {
    var copy = self
    change(&copy.options)
    return copy
  }

  /// A copy with a header set, or removed if `value` is nil.
  public func header(_ name: String, _ value: String?) -> Request {
    var copy = self
    copy.http.headers[name] = value
    return copy
  }

  /// A copy that makes its output with `decode`.
  public func decoding(_ decode: @escaping @Sendable (HTTPResponse, Coder) throws -> Output) -> Request {
    var copy = self
    copy.decoder = decode
    return copy
  }

  /// A copy that has a payload failure if `validate` throws.
  public func validating(_ validate: @escaping @Sendable (Output) throws -> Void) -> Request {
    var copy = self
    copy.validators.append(validate)
    return copy
  }

  /// A copy that calls `reconcile` to ask the server about a write left in doubt.
  public func reconciling(
    _ reconcile: @escaping @Sendable (ReconcileContext) async throws -> Reconciliation<Output>
  ) -> Request {
    var copy = self
    copy.reconciler = reconcile
    return copy
  }

  /// Whether its output follows from the reply and its type alone, and so is the same for every such request.
  package var decodesPlainly: Bool { decoder == nil && validators.isEmpty }
  /// Whether it has closures of the app's to call after it has been submitted.
  var runsAppCode: Bool { !decodesPlainly || reconciler != nil }

  /// Builds the request, or throws if no reply could ever be decoded.
  public func makeRequest(using coder: Coder) throws -> HTTPRequest {
    let isBuiltIn = Output.self == Data.self || Output.self == Void.self || Output.self == HTTPResponse.self
    guard isBuiltIn || decoder != nil || Output.self is any Decodable.Type else {
      throw InvalidRequest("\(Output.self) is not Decodable, so the request needs decoding(_:).")
    }
    guard let json else { return http }
    var request = http
    request.body = try json(coder)
    return request
  }

  /// Decodes and validates the output.
  public func decode(_ response: HTTPResponse, using coder: Coder) throws -> Output {
    let output = if let decoder { try decoder(response, coder) } else { try Self.decode(response, coder) }
    for validate in validators { try validate(output) }
    return output
  }

  /// Calls the function given to ``reconciling(_:)``, if there is one.
  public func reconcile(_ context: ReconcileContext) async throws -> Reconciliation<Output> {
    try await reconciler?(context) ?? .unavailable
  }

  private static func decode(_ response: HTTPResponse, _ coder: Coder) throws -> Output {
    // A dynamic cast would cost more than all the rest of decoding.
    if Output.self == Data.self { return unsafeBitCast(response.body, to: Output.self) }
    if Output.self == HTTPResponse.self, let output = response as? Output { return output }
    if Output.self == Void.self, let output = try coder.ignoreBody(of: response) as? Output { return output }
    guard let type = Output.self as? any Decodable.Type, let output = try coder.decode(type, from: response) as? Output
    else { throw PayloadError("\(Output.self) cannot be decoded.") }
    return output
  }
}
