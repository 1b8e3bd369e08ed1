import Foundation
import Tideover
import TideoverSupport

/// The identical GETs that are unfinished at one time. One attempt goes out, and its validated reply serves them all.
///
/// A failure is not shared: the next command takes its turn, so that each gets its own recovery.
final class SharedFetch: Sendable {
  private struct State {
    var reply: HTTPResponse?
    var hasLeader: Bool = false
    var waiters: [Promise<Void>] = []
    var isInvalidated: Bool = false
  }

  private let state: Locked<State> = Locked(State())

  /// Whether a command submitted now may still join.
  var isOpen: Bool { state.withLock { $0.reply == nil && !$0.isInvalidated } }

  /// Whether a write has overtaken it, so that its reply must not be stored.
  var isInvalidated: Bool { state.withLock { $0.isInvalidated } }

  func invalidate() { state.withLock { $0.isInvalidated = true } }

  /// Returns another command's reply, or nil when it is the caller's turn, which it must end with `endTurn`.
  func replyOrTurn() async throws -> HTTPResponse? {
    while true {
      let change = Promise<Void>()
      let (reply, mustWait) = state.withLock { state in
        guard state.reply == nil else { return (state.reply, false) }
        defer { state.hasLeader = true }
        if state.hasLeader { state.waiters.append(change) }
        return (nil, state.hasLeader)
      }
      guard mustWait else { return reply }
      try await change.valueUnlessCancelled()
    }
  }

  func endTurn(with reply: HTTPResponse?) {
    let waiters = state.withLock { state in
      defer { state = State(reply: reply, isInvalidated: state.isInvalidated) }
      return state.waiters
    }
    for waiter in waiters { waiter.resolve(.success(())) }
  }
}
