import Tideover
import TideoverSupport
import TideoverTesting

/// A stand-in for a dialog.
package final class Prompt: Sendable {
  private let shown: Locked<[Incident]> = Locked([])
  private let open: Locked<Promise<Incident.Answer>?> = Locked(nil)
  private let withdrawn: Locked<Int> = Locked(0)

  package init() {}

  package var incidents: [Incident] { shown.current }
  package var dismissals: Int { withdrawn.current }

  package func show(_ incident: Incident) async throws -> Incident.Answer {
    let answer = Promise<Incident.Answer>()
    open.exchange(answer)
    shown.append(incident)
    return try await withTaskCancellationHandler {
      try await answer.value
    } onCancel: {
      withdrawn.increment()
      answer.resolve(.failure(CancellationError()))
    }
  }

  /// The incident of the listener's `count`th call, once there has been one.
  @discardableResult
  package func appears(_ count: Int = 1, line: Int = #line) async throws -> Incident {
    try await eventually(line: line) { incidents.count >= count }
    return incidents[count - 1]
  }

  package func answer(_ answer: Incident.Answer, in harness: Harness) async throws {
    try await eventually { open.current != nil }
    open.exchange(nil)?.resolve(.success(answer))
    await harness.settle()
  }
}
