/// Hands each element to every current observer.
///
/// What every request calls is inlinable. Unspecialised, it would look up type metadata at each call.
@usableFromInline
package final class Broadcast<Element: Sendable>: Sendable {
  @usableFromInline
  struct Observer {
    let id: Int
    @usableFromInline let receive: @Sendable (Element) -> Void
    let finish: @Sendable () -> Void
  }

  @usableFromInline
  struct State {
    @usableFromInline var observers: [Observer] = []
    var lastID: Int = 0
  }

  @usableFromInline let state: Locked<State> = Locked(State())

  package init() {}

  deinit { for observer in state.current.observers { observer.finish() } }

  @inlinable package var isObserved: Bool { state.withLock { !$0.observers.isEmpty } }

  /// Builds the element only if someone is observing.
  @inlinable package func send(_ element: @autoclosure () -> Element) {
    let observers = state.withLock { $0.observers }
    guard !observers.isEmpty else { return }
    let element = element()
    for observer in observers { observer.receive(element) }
  }

  /// Adds an observer, and returns the function that removes it.
  package func addObserver(_ receive: @escaping @Sendable (Element) -> Void) -> @Sendable () -> Void {
    addObserver(receive, finish: {}, whileLocked: {})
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
    let remove = addObserver(
      { element in if let output = transform(element) { continuation.yield(output) } },
      finish: { continuation.finish() },
      whileLocked: { if let output = first() { continuation.yield(output) } })
    continuation.onTermination = { _ in remove() }
    return stream
  }

  private func addObserver(
    _ receive: @escaping @Sendable (Element) -> Void, finish: @escaping @Sendable () -> Void, whileLocked: () -> Void
  ) -> @Sendable () -> Void {
    let id = state.withLock { state in
      whileLocked()
      state.lastID += 1
      state.observers.append(Observer(id: state.lastID, receive: receive, finish: finish))
      return state.lastID
    }
    return { [weak self] in
      // Returned, so that the observer is released outside the lock.
      _ = self?.state.withLock { state in
        state.observers.firstIndex { $0.id == id }.map { state.observers.remove(at: $0) }
      }
    }
  }
}
