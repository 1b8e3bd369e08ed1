/// Hands each element to every current observer.
package final class Broadcast<Element: Sendable>: Sendable {
  private struct State {
    var observers: [(id: Int, receive: @Sendable (Element) -> Void)] = []
    var lastID: Int = 0
  }

  private let state: Locked<State> = Locked(State())

  package init() {}

  var isObserved: Bool { state.withLock { !$0.observers.isEmpty } }

  /// Builds the element only if someone is observing.
  package func send(_ element: @autoclosure () -> Element) {
    let observers = state.withLock { $0.observers }
    guard !observers.isEmpty else { return }
    let element = element()
    for observer in observers { observer.receive(element) }
  }

  package func observe(_ receive: @escaping @Sendable (Element) -> Void) -> Registration {
    observe(receive, whileLocked: {})
  }

  /// A stream of what `transform` makes of later elements. It ends when the broadcast is released.
  ///
  /// `first` is read in step with registering, so no element can slip in between.
  package func stream<Output: Sendable>(
    buffering: AsyncStream<Output>.Continuation.BufferingPolicy = .unbounded,
    first: () -> Output? = { nil },
    _ transform: @escaping @Sendable (Element) -> Output?
  ) -> AsyncStream<Output> {
    let (stream, continuation) = AsyncStream.makeStream(of: Output.self, bufferingPolicy: buffering)
    let end = Registration { continuation.finish() }
    let registration = observe(
      { element in withExtendedLifetime(end) { if let output = transform(element) { continuation.yield(output) } } },
      whileLocked: { if let output = first() { continuation.yield(output) } })
    continuation.onTermination = { _ in registration.cancel() }
    return stream
  }

  private func observe(_ receive: @escaping @Sendable (Element) -> Void, whileLocked: () -> Void) -> Registration {
    let id = state.withLock { state in
      whileLocked()
      state.lastID += 1
      state.observers.append((state.lastID, receive))
      return state.lastID
    }
    return Registration { [weak self] in
      // Returned, so that the observer is released outside the lock.
      _ = self?.state.withLock { state in
        state.observers.firstIndex { $0.id == id }.map { state.observers.remove(at: $0) }
      }
    }
  }
}
