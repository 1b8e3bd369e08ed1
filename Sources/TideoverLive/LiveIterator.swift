import Tideover

/// Reads an ``EventStream`` or a ``WebSocket``. There is one sequence of updates, however many iterators are made.
public struct LiveIterator<Message: Sendable>: AsyncIteratorProtocol {
  let inbox: Inbox<Message>
  /// Cancelling it, or releasing it for the last time, closes the connection.
  let lifetime: Registration

  /// Waits for the next update, through any number of reconnections. Cancelling the task closes the connection.
  ///
  /// - Returns: The update, or nil once the connection has ended in good order.
  /// - Throws: A `CommandFailure` that no reconnection would mend, after the messages that came before it.
  ///   `CancellationError` if it was cancelled, unless the request is a write that may have been applied.
  public mutating func next() async throws -> LiveUpdate<Message>? {
    if !Task.isCancelled, let update = inbox.take() { return update }
    return try await withTaskCancellationHandler { [inbox] in
      try await inbox.next()
    } onCancel: { [lifetime] in
      lifetime.cancel()
    }
  }
}
