/// A result that is set once, and that any number of callers can wait for.
package final class Promise<Value: Sendable>: Sendable {
  private struct State {
    var result: Result<Value, any Error>?
    var waiters: [@Sendable (Result<Value, any Error>) -> Void] = []
  }

  private let state: Locked<State> = Locked(State())

  package init() {}

  package var result: Result<Value, any Error>? { state.withLock { $0.result } }

  /// Sets the result, unless there is one already.
  package func resolve(_ result: Result<Value, any Error>) {
    let waiters = state.withLock { state in
      defer { state = State(result: state.result ?? result) }
      return state.waiters
    }
    for waiter in waiters { waiter(result) }
  }

  package func whenResolved(_ waiter: @escaping @Sendable (Result<Value, any Error>) -> Void) {
    let result = state.withLock { state in
      if state.result == nil { state.waiters.append(waiter) }
      return state.result
    }
    if let result { waiter(result) }
  }

  /// Waits for the result, even if the task is cancelled.
  package var value: Value {
    get async throws {
      try await withCheckedThrowingContinuation { continuation in whenResolved { continuation.resume(with: $0) } }
    }
  }
}
