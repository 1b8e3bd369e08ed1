import Foundation
import Tideover
import TideoverSupport
import TideoverTesting

package typealias Fetch = Request<Data>

extension HTTPResponse {
  package static let ok: HTTPResponse = HTTPResponse(status: 200)

  package static func status(_ status: Int, _ headers: HTTPHeaders = [:]) -> HTTPResponse {
    HTTPResponse(status: status, headers: headers)
  }
}

extension Harness {
  /// A harness whose transport gives these results in turn, and then the last for ever.
  package convenience init(policy: RecoveryPolicy = RecoveryPolicy(), replies: Result<HTTPResponse, TransportError>...)
  {
    let count = Locked(0)
    self.init(policy: policy) { _ in try replies[min(count.increment(), replies.count) - 1].get() }
  }

  package var paths: [String] { transport.requests.map(\.path) }
  /// How many writes have been sent, which leaves out the OPTIONS requests that probe for them.
  package var writeCount: Int { transport.requests.count(where: \.method.isWrite) }

  /// Listens with a dialog that stays up until the test answers it.
  package func prompt(for kind: IncidentKind) -> Prompt {
    let prompt = Prompt()
    recovery.listen(for: kind, prompt.show)
    return prompt
  }

  /// Moves the clock until `condition` holds. A fixed advance could end before a task that the harness does not wait
  /// for has submitted its command, and that command would then wait for ever.
  package func advance(
    inStepsOf step: Duration = .seconds(1), file: String = #fileID, line: Int = #line,
    isolation: isolated (any Actor)? = #isolation, until condition: () async throws -> Bool
  ) async throws {
    try await eventually(file: file, line: line) {
      await advance(by: step)
      return try await condition()
    }
  }

  package func heal() { transport.script { _ in .ok } }
}

extension CommandQueue {
  package func submit(_ count: Int, _ make: (Int) -> Fetch) -> [CommandHandle<Data>] {
    (0..<count).map { submit(make($0)) }
  }
}

extension [CommandHandle<Data>] {
  package func allSucceed(line: Int = #line) async throws { for handle in self { try await handle.output(line: line) } }

  package func failures(line: Int = #line) async throws -> [CommandFailure] {
    var failures: [CommandFailure] = []
    for handle in self { failures.append(try await handle.failure(line: line)) }
    return failures
  }

  package var unknownCount: Int {
    count {
      if case .failure(let failure as CommandFailure) = $0.promise.result { failure.isWriteInDoubt } else { false }
    }
  }
}
