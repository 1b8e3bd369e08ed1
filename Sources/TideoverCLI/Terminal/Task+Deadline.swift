extension Task {
  /// Cancels this task after `limit`, unless the returned one is cancelled first.
  func cancel(after limit: Duration) -> Task<Void, any Error> {
    let end = ContinuousClock.now + limit
    return Task<Void, any Error> {
      // On Linux one long sleep would stand still while the device sleeps, and a deadline must not.
      while ContinuousClock.now < end { try await Task<Never, Never>.sleep(until: min(end, .now + .seconds(1))) }
      cancel()
    }
  }
}
