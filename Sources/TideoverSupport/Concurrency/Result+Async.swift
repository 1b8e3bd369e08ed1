extension Result where Failure == any Error {
  package init(awaiting body: @Sendable () async throws -> Success) async {
    do { self = .success(try await body()) } catch { self = .failure(error) }
  }
}
