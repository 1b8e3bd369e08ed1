/// A redirect that the built-in rules allow, for a queue's redirect policy to decide on.
public struct RedirectContext: Sendable {
  /// The 3xx reply.
  public let response: HTTPResponse
  /// The request that would be sent next.
  public let request: HTTPRequest
}
