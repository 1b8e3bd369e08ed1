import Tideover
import TideoverSupport

/// One request on a ``SimulatedLink``, and the state of its connection.
final class Crossing: Sendable {
  private struct State {
    /// Set while the connection is silent.
    var silence: Gate?
    /// Ends the request when the silence is found.
    var alarm: Registration?
    /// Why the link has ended the request.
    var error: TransportError?
    var task: Task<HTTPResponse, any Error>?
  }

  let restartRule: RestartRule

  private let state: Locked<State> = Locked(State())

  init(restartRule: RestartRule) { self.restartRule = restartRule }

  /// Runs `body` in a task of its own, so that the link can end it without cancelling the attempt.
  func run(_ body: @escaping @Sendable () async throws -> HTTPResponse) async throws -> HTTPResponse {
    let task = Task(operation: body)
    let wasCut = state.withLock { state in
      state.task = task
      return state.error != nil
    }
    if wasCut { task.cancel() }
    let result = await withTaskCancellationHandler {
      await task.result
    } onCancel: {
      task.cancel()
    }
    if let error = state.exchange(State()).error { throw error }
    return try result.get()
  }

  func silence() { state.withLock { $0.silence = $0.silence ?? Gate() } }

  func restore() {
    let (gate, alarm) = state.withLock { ($0.silence.take(), $0.alarm.take()) }
    alarm?.cancel()
    gate?.open()
  }

  func waitWhileSilent() async throws { try await state.withLock { $0.silence }?.wait() }

  func cut(with error: TransportError) {
    let task = state.withLock { state in
      state.error = state.error ?? error
      return state.task
    }
    task?.cancel()
  }

  func cut(with error: TransportError, after delay: Duration, on clock: ManualClock) {
    let alarm = clock.schedule(at: clock.now + delay) { [weak self] in self?.cut(with: error) }
    state.withLock { $0.alarm = $0.alarm ?? alarm }
  }
}
