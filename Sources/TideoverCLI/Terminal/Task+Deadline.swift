extension Task {
  /// Cancels this task after `limit`, unless the returned one is cancelled first.
  func cancel(after limit: Duration) -> Task<Void, any Error> {
    Task<Void, any Error> {
      try await Task<Never, Never>.sleep(for: limit)
      cancel()
    }
  }
}
