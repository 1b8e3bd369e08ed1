/// The places where the outbox and the cache take part in a command. The core knows neither.
package protocol CommandHooks: Sendable {
  /// Whether to call `lookUp`, which costs a task.
  var looksUp: Bool { get }

  /// Runs before the command waits for anything. A response that decodes completes the command, and nothing is sent.
  func lookUp(_ request: HTTPRequest) async throws -> HTTPResponse?

  /// Awaited before the first byte of each attempt. `isInDoubt` says whether an earlier one may have been applied.
  func willSend(_ request: inout HTTPRequest, isInDoubt: Bool) async throws

  /// An attempt failed, and this says whether any attempt so far may have been applied.
  func didFail(isInDoubt: Bool)

  /// Awaited after a response has passed every check, before the command completes.
  func didValidate(_ response: HTTPResponse, for request: HTTPRequest) async
}

extension CommandHooks {
  package var looksUp: Bool { false }
  package func lookUp(_ request: HTTPRequest) async throws -> HTTPResponse? { nil }
  package func willSend(_ request: inout HTTPRequest, isInDoubt: Bool) async throws {}
  package func didFail(isInDoubt: Bool) {}
  package func didValidate(_ response: HTTPResponse, for request: HTTPRequest) async {}
}
