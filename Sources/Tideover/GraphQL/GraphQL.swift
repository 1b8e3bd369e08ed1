import Foundation
import TideoverSupport

/// A GraphQL operation, whose output is decoded from the reply's `data`.
///
/// A query is a read, so it is retried freely and can be cached. A mutation is a write, and is never sent twice by
/// accident. A reply that has `errors` fails the command; see ``CommandFailure/graphQLErrors``.
///
/// ```swift
/// let query = GraphQL<NoteData>("query($id: ID!) { note(id: $id) { text } }", variables: ["id": 7])
/// let text = try await queue.run(query).note.text
/// ```
public struct GraphQL<Output: Decodable & Sendable>: Command {
  /// The URL and headers. It starts as a POST to `/graphql` under the queue's base URL.
  public var http: HTTPRequest = HTTPRequest(
    .post, "/graphql", headers: ["Accept": "application/graphql-response+json, application/json;q=0.9"])
  /// The codes in an error's `extensions` that call for recovery instead of a failure.
  ///
  /// A mutation is sent again after that only if the reply shows that nothing was changed.
  public var routes: [String: IncidentKind] = ["UNAUTHENTICATED": .auth]

  private let document: String
  private let operationName: String?
  private let variables: (any Encodable & Sendable)?
  private let operation: GraphQLOperation?
  private var ownOptions: CommandOptions = CommandOptions()

  /// Makes a query or a mutation, according to the document.
  ///
  /// - Parameters:
  ///   - document: The GraphQL text. Put what the user typed in `variables`, and never in here.
  ///   - variables: A struct or a dictionary. The queue's encoder writes it, but leaves its names as they are.
  ///   - operationName: The operation to run, if the document has several.
  public init(_ document: String, variables: (any Encodable & Sendable)? = nil, operationName: String? = nil) {
    self.document = document
    self.variables = variables
    self.operationName = operationName
    operation = GraphQLOperation(named: operationName, in: document)
  }

  /// How the command is scheduled and recovered.
  public var options: CommandOptions {
    get {
      var options = ownOptions
      options.isRead = operation?.isQuery == true
      options.usesEnvelope = false
      options.errorReader = { [routes, operation] in GraphQLErrors($0)?.stated(for: operation, routes: routes) }
      return options
    }
    set { ownOptions = newValue }
  }

  /// A copy with changed options.
  public func with(_ change: (inout CommandOptions) -> Void) -> GraphQL {
    var copy = self
    change(&copy.options)
    return copy
  }

  /// Builds the request, or throws what encoding the variables throws.
  public func makeRequest(using coder: Coder) throws -> HTTPRequest {
    let encoder = coder.encoder.copy()
    encoder.keyEncodingStrategy = .useDefaultKeys
    var request = http
    request.body = try .json(Body(query: document, name: operationName, variables: variables), encoder: encoder)
    return request
  }

  /// Decodes `data`, or throws if the reply has `errors`.
  public func decode(_ response: HTTPResponse, using coder: Coder) throws -> Output {
    try coder.decodeJSON(Reply.self, from: response).data
  }

  private struct Body: Encodable {
    let query: String
    let name: String?
    let variables: (any Encodable)?

    func encode(to encoder: any Encoder) throws {
      var container = encoder.container(keyedBy: GraphQLKey.self)
      try container.encode(query, forKey: .query)
      try container.encodeIfPresent(name, forKey: .operationName)
      if let variables { try container.encode(variables, forKey: .variables) }
    }
  }

  private struct Reply: Decodable {
    let data: Output

    init(from decoder: any Decoder) throws {
      let container = try decoder.container(keyedBy: GraphQLKey.self)
      guard try container.decodeIfPresent([JSONValue].self, forKey: .errors)?.isEmpty ?? true else {
        throw PayloadError("The reply has errors.")
      }
      data = try container.decode(Output.self, forKey: .data)
    }
  }
}

private enum GraphQLKey: String, CodingKey {
  case query, operationName, variables, data, errors
}
