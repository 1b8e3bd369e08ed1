import Tideover
import TideoverSupport

/// Holds whoever waits at it until a test opens it, as for a reply that must arrive late.
public final class Gate: Sendable {
  private struct State {
    var isOpen: Bool = false
    var waiters: [Int: Promise<Void>] = [:]
    var lastID: Int = 0
  }

  private let state: Locked<State> = Locked(State())

  /// Makes a closed gate.
  public init() {}

  /// Lets everyone through, now and later.
  public func open() {
    let waiters = state.withLock { state in
      defer { state = State(isOpen: true) }
      return state.waiters
    }
    for waiter in waiters.values { waiter.resolve(.success(())) }
  }

  /// Returns when the gate is open, and throws if the task is cancelled first.
  public func wait() async throws {
    let promise = Promise<Void>()
    let id: Int? = state.withLock { state in
      guard !state.isOpen else { return nil }
      state.lastID += 1
      state.waiters[state.lastID] = promise
      return state.lastID
    }
    guard let id else { return }
    defer { state.withLock { $0.waiters[id] = nil } }
    try await promise.valueUnlessCancelled()
  }
}
