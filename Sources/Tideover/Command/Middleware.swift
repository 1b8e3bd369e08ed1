/// Sees every attempt on its way to the transport, and its reply on the way back.
///
/// Credentials are attached after all middleware has run, so it cannot log them or send them elsewhere.
public protocol Middleware: Sendable {
  /// Returns the response for the context's request, usually by calling ``MiddlewareContext/proceed(with:)``.
  func intercept(_ context: MiddlewareContext) async throws -> HTTPResponse
}

/// One attempt, as a middleware sees it.
public struct MiddlewareContext: Sendable {
  /// The request, with a whole URL.
  public let request: HTTPRequest
  /// The number of this attempt, from 1.
  public let attempt: Int

  let next: @Sendable (HTTPRequest) async throws -> HTTPResponse

  /// Passes a request on, following any redirects. It throws sooner than send a write that may have landed again.
  public func proceed(with request: HTTPRequest) async throws -> HTTPResponse { try await next(request) }
}
