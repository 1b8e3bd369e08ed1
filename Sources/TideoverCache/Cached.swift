import Tideover
import TideoverSupport

/// A command's output, with how old it is.
public struct Cached<Value: Sendable>: Sendable {
  /// The output.
  public let value: Value
  /// How long ago the server sent or confirmed it; nil if it did so just now.
  public let age: Duration?
  /// Whether it is past its freshness, and has not been confirmed.
  public let isStale: Bool
}

/// Another command, whose output comes with its age.
public struct WithAge<Base: Command>: Command {
  /// The command that it wraps.
  public let base: Base
  /// That command's options, to begin with.
  public var options: CommandOptions

  /// Builds the wrapped command's request.
  public func makeRequest(using coder: Coder) throws -> HTTPRequest { try base.makeRequest(using: coder) }

  /// Decodes as the wrapped command does.
  public func decode(_ response: HTTPResponse, using coder: Coder) throws -> Cached<Base.Output> {
    let stored = response.notes[Freshness.self]
    return Cached(
      value: try base.decode(response, using: coder), age: stored?.age, isStale: stored?.timeLeft == .zero)
  }

  /// Asks the server as the wrapped command does.
  public func reconcile(_ context: ReconcileContext) async throws -> Reconciliation<Cached<Base.Output>> {
    try await base.reconcile(context).map { Cached(value: $0, age: nil, isStale: false) }
  }
}

extension Command {
  /// This command, with the age of its output exposed, and with another cache policy if one is given.
  public func withAge(_ policy: CachePolicy? = nil) -> WithAge<Self> {
    var command = WithAge(base: self, options: options)
    if let policy { command.options.cachePolicy = policy }
    return command
  }
}

extension CommandQueue {
  /// What is stored, at once, and then the server's current version, unless the stored one was fresh.
  public func cachedThenFresh<C: Command>(_ command: C) -> AsyncThrowingStream<Cached<C.Output>, any Error> {
    AsyncThrowingStream { continuation in
      let task = recovery.tracker.start { [self] in
        var look = command.withAge(.cacheOnly)
        // A miss is nothing to tell a failure listener about.
        look.options.isExplicit = false
        let stored = try? await run(look)
        if let stored { continuation.yield(stored) }
        if stored?.isStale != false {
          continuation.yield(with: await Result { try await run(command.withAge(.revalidate)) })
        }
        continuation.finish()
      }
      continuation.onTermination = { _ in task.cancel() }
    }
  }
}
