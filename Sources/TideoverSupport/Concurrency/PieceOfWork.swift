/// One task or block that a ``WorkTracker`` counts.
package struct PieceOfWork: Sendable {
  private struct State {
    /// How many of its tasks are waiting for a promise.
    var waits: Int = 0
    var hasEnded: Bool = false

    var count: Int { waits <= 0 && !hasEnded ? 1 : 0 }
  }

  /// The piece that the current task belongs to.
  @TaskLocal static var current: PieceOfWork?

  /// Nil if nothing is counted.
  private let counted: Box<(tracker: WorkTracker, state: Locked<State>)>?

  init(_ tracker: WorkTracker?) {
    counted = tracker.map { Box(($0, Locked(State()))) }
    _ = tracker?.count(1)
  }

  var tracker: WorkTracker { counted?.value.tracker ?? .none }

  /// Runs `body` as this piece of work, and then ends it.
  package func run(isolation: isolated (any Actor)? = #isolation, _ body: () async -> Void) async {
    guard counted != nil else { return await body() }
    await Self.$current.withValue(self, operation: body, isolation: isolation)
    end()
  }

  package func end() { change { $0.hasEnded = true } }

  /// The two calls can come in either order, since a promise can be resolved just as its waiter arrives.
  func waitBegan() { change { $0.waits += 1 } }

  func waitEnded() { change { $0.waits -= 1 } }

  private func change(_ body: (inout State) -> Void) {
    guard let (tracker, state) = counted?.value else { return }
    // The count changes under this lock, so that two changes cannot reach the tracker in the wrong order.
    let moments = state.withLock { state in
      let before = state.count
      body(&state)
      return tracker.count(state.count - before)
    }
    for moment in moments { moment.succeed(()) }
  }
}
