import Tideover

extension CommandQueue {
  /// Keeps screens and the cache up to date from a stream of server-sent events, until the registration ends.
  ///
  /// ```swift
  /// live = queue.invalidate(["notes"], onEventsFrom: "/events")
  /// ```
  ///
  /// The stream is implicit, so it never prompts and is no activity. If it ends for good, as with a 404 or a sign-out, the
  /// app goes on without it, and only the queue's log and events say so.
  ///
  /// - Parameters:
  ///   - topics: All that the stream reports on. They turn stale each time a connection opens, the first one too, since a
  ///     change may have come before it.
  ///   - url: A whole URL, or a path under the queue's base URL.
  ///   - topicsOfEvent: What one event makes stale. By default that is all of `topics`.
  /// - Returns: The registration, which the app must keep.
  public func invalidate(
    _ topics: Set<String>, onEventsFrom url: String, topicsOfEvent: (@Sendable (ServerEvent) -> Set<String>)? = nil
  ) -> Registration {
    let stream = eventStream(url) { $0.command.isExplicit = false }
    stream.reconnector.firstOpening.whenResolved { [weak self] in if case .success = $0 { self?.invalidate(topics) } }
    let reading = recovery.tracker.start { [self] in
      var updates = stream.makeAsyncIterator()
      while let update = try? await updates.next() {
        let stale = update.message.flatMap { topicsOfEvent?($0) } ?? topics
        if !stale.isEmpty { invalidate(stale) }
      }
    }
    return reading.registration
  }
}
