import Foundation
import TestSupport
import Tideover
import TideoverTesting

typealias Fetch = Request<Data>

extension HTTPResponse {
  static let ok: HTTPResponse = HTTPResponse(status: 200)

  static func status(_ status: Int, _ headers: HTTPHeaders = [:]) -> HTTPResponse {
    HTTPResponse(status: status, headers: headers)
  }
}

extension Harness {
  /// A harness whose transport gives these results in turn, and then the last for ever.
  convenience init(policy: RecoveryPolicy = RecoveryPolicy(), replies: Result<HTTPResponse, TransportError>...) {
    let count = Locked(0)
    self.init(policy: policy) { _ in try replies[min(count.increment(), replies.count) - 1].get() }
  }

  var paths: [String] { transport.requests.map(\.path) }

  /// Listens with a dialog that stays up until the test answers it.
  func prompt(for kind: IncidentKind) -> Prompt {
    let prompt = Prompt()
    recovery.listen(for: kind, prompt.show)
    return prompt
  }

  func heal() { transport.script { _ in .ok } }
}

/// A stand-in for a dialog.
final class Prompt: Sendable {
  private let shown: Locked<[Incident]> = Locked([])
  private let open: Locked<Promise<Incident.Answer>?> = Locked(nil)
  private let withdrawn: Locked<Int> = Locked(0)

  var incidents: [Incident] { shown.current }
  var dismissals: Int { withdrawn.current }

  func show(_ incident: Incident) async throws -> Incident.Answer {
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
  func appears(_ count: Int = 1, line: Int = #line) async throws -> Incident {
    try await eventually(line: line) { incidents.count >= count }
    return incidents[count - 1]
  }

  func answer(_ answer: Incident.Answer, in harness: Harness) async throws {
    try await eventually { open.current != nil }
    let before = harness.recovery.workInProgress.events
    open.exchange(nil)?.resolve(.success(answer))
    try await eventually { harness.recovery.workInProgress.events > before }
    await harness.settle()
  }
}

extension CommandQueue {
  func submit(_ count: Int, _ make: (Int) -> Fetch) -> [CommandHandle<Data>] { (0..<count).map { submit(make($0)) } }
}

extension [CommandHandle<Data>] {
  func allSucceed(line: Int = #line) async throws { for handle in self { try await handle.output(line: line) } }

  func failures(line: Int = #line) async throws -> [CommandFailure] {
    var failures: [CommandFailure] = []
    for handle in self { failures.append(try await handle.failure(line: line)) }
    return failures
  }

  var unknownCount: Int {
    count {
      if case .failure(let failure as CommandFailure) = $0.promise.result { failure.isWriteInDoubt } else { false }
    }
  }
}
