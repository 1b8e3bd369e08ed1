/// A result that is set once, and that any number of callers can wait for.
///
/// `@unchecked Sendable`: `stored` is written once under the lock, and read only by those who have seen that there.
package final class Promise<Value: Sendable>: @unchecked Sendable {
  private var stored: Result<Value, any Error>?
  private let state: Locked<Waiters> = Locked(Waiters())

  package init() {}

  package var result: Result<Value, any Error>? { state.withLock(\.isResolved) ? stored : nil }

  /// Sets the result, unless there is one already.
  package func resolve(_ result: Result<Value, any Error>) {
    let waiters = state.withLock { state in
      if !state.isResolved { stored = result }
      defer { state = Waiters(isResolved: true) }
      return state
    }
    for callback in waiters.callbacks { callback() }
    waiters.task?.resume()
  }

  package func whenResolved(_ waiter: @escaping @Sendable (Result<Value, any Error>) -> Void) {
    // A promise that is being resolved is alive, and one that never is must not keep itself so.
    let callback: @Sendable () -> Void = { [unowned self] in result.map(waiter) }
    let isResolved = state.withLock { state in
      if !state.isResolved { state.callbacks.append(callback) }
      return state.isResolved
    }
    if isResolved { withExtendedLifetime(self, callback) }
  }

  /// Waits for the result, even if the task is cancelled.
  package var value: Value {
    get async throws {
      await withUnsafeContinuation { task in if !state.withLock({ $0.add(task) }) { task.resume() } }
      guard let result else { throw CancellationError() }
      return try result.get()
    }
  }

  /// Waits for the result. Cancelling the task makes `CancellationError` the result, for every waiter.
  package func valueUnlessCancelled() async throws -> Value {
    try await withTaskCancellationHandler {
      try await value
    } onCancel: {
      resolve(.failure(CancellationError()))
    }
  }
}

/// Not generic, so that using it needs no lookup of type metadata.
private struct Waiters {
  var isResolved: Bool = false
  var task: UnsafeContinuation<Void, Never>?
  var callbacks: [@Sendable () -> Void] = []

  /// Returns false if there is nothing to wait for.
  mutating func add(_ waiting: UnsafeContinuation<Void, Never>) -> Bool {
    guard !isResolved else { return false }
    if task == nil { task = waiting } else { callbacks.append { waiting.resume() } }
    return true
  }
}
