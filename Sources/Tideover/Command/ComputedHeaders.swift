/// The outermost middleware of a queue that has `headersForAttempt`.
struct ComputedHeaders: Middleware {
  /// The origin of the queue's base URL, if it has one.
  let home: Origin?
  let compute: @Sendable (HTTPRequest) async throws -> HTTPHeaders

  func intercept(_ context: MiddlewareContext) async throws -> HTTPResponse {
    var request = context.request
    var computed = try await compute(request)
    if let home, home != request.origin { computed.removeAll { !HTTPHeaders.isHarmless($0) } }
    request.headers.removeAll(named: computed.contains)
    request.headers.addMissing(from: computed)
    var response = try await context.proceed(with: request)
    response.notes[HTTPHeaders.self] = computed
    return response
  }
}

extension HTTPResponse {
  /// The request headers that were computed for this attempt, later than any stage could see them.
  package var computedRequestHeaders: HTTPHeaders { notes[HTTPHeaders.self] ?? [:] }
}
