/// The places where the outbox, the cache and transfers take part in one submitted command.
package protocol CommandHooks: Sendable {
  /// Whether to call `lookUp`, which costs a task.
  var looksUp: Bool { get }

  /// Where an accepted reply's body goes, in place of memory.
  var sink: (any BodySink)? { get }

  /// Runs before the command waits for anything. `offer` completes it, unsent, and returns true if a response decodes.
  ///
  /// Returns whether `fallback` will have something, so that the command need not wait out trouble.
  func lookUp(offer: (HTTPResponse) async -> Bool) async throws -> Bool

  /// Wraps each attempt, outside all middleware. Nothing leaves until it calls `send`.
  func exchange(
    _ attempt: HookedAttempt, send: (HTTPRequest) async throws -> HTTPResponse
  ) async throws -> HTTPResponse

  /// An attempt failed. `isInDoubt` says whether any attempt so far may have been applied.
  func didFail(_ failure: CommandFailure, attempt: Int, isInDoubt: Bool) -> RetryAdvice

  /// Awaited after a response has passed every check, before the command completes.
  func didValidate(_ response: HTTPResponse) async

  /// A response to complete the command with, in place of its final failure.
  func fallback(for failure: CommandFailure) -> HTTPResponse?

  /// The command has its result, and its caller is about to get it.
  func didFinish()
}

extension CommandHooks {
  package var looksUp: Bool { false }
  package var sink: (any BodySink)? { nil }
  package func lookUp(offer: (HTTPResponse) async -> Bool) async throws -> Bool { false }
  package func didValidate(_ response: HTTPResponse) async {}
  package func fallback(for failure: CommandFailure) -> HTTPResponse? { nil }
  package func didFinish() {}
}

/// One attempt, as hooks see it.
package struct HookedAttempt: Sendable {
  package let request: HTTPRequest
  /// It grows with every start of the command, restarts included.
  package let number: Int
  /// Whether it replaces an attempt whose connection was given up, and so is not counted.
  package let isRestart: Bool
  /// Whether an earlier attempt may have been applied.
  package let isInDoubt: Bool
  /// What the attempt will be authorized with.
  package let credentials: Credentials?
  /// Stops a streamed attempt's timeout, for work that comes after its last byte.
  package let stopTimeout: @Sendable () -> Void
}

/// What hooks know about a failed attempt that its result does not show.
package enum RetryAdvice: Sendable {
  case usual
  /// It got further than any before it, so it does not count against the command.
  case madeProgress
  case neverRepeat
}

/// A sink that can also say how far it is.
package protocol BodySink: ResponseSink {
  var progress: TransferProgress { get }
}
