/// What the server says about a write in doubt.
public struct Reconciliation<Output: Sendable>: Sendable {
  enum Finding {
    case applied(Output)
    case notApplied
    case cannotTellYet
    case unavailable
  }

  let finding: Finding

  /// It happened, and this is its output.
  public static func applied(_ output: Output) -> Reconciliation { Reconciliation(finding: .applied(output)) }

  /// It did not happen and no longer can, so it is safe to send again.
  public static var notApplied: Reconciliation { Reconciliation(finding: .notApplied) }

  /// The server may still be working on it, so ask again shortly.
  public static var cannotTellYet: Reconciliation { Reconciliation(finding: .cannotTellYet) }

  /// There is no way to ask.
  public static var unavailable: Reconciliation { Reconciliation(finding: .unavailable) }

  /// The same finding with its output transformed, for a command that wraps another and forwards its reconcile step.
  public func map<Other: Sendable>(_ transform: (Output) throws -> Other) rethrows -> Reconciliation<Other> {
    switch finding {
    case .applied(let output): .applied(try transform(output))
    case .notApplied: .notApplied
    case .cannotTellYet: .cannotTellYet
    case .unavailable: .unavailable
    }
  }
}

/// What a command has to hand when it asks the server about a write in doubt.
public struct ReconcileContext: Sendable {
  /// The failure that left the write in doubt.
  public let failure: CommandFailure
  /// The key that the write was sent with, if it has one.
  public let idempotencyKey: String?

  let runner: any CommandRunner

  /// Runs a command on the write's queue, as the write's account.
  public func run<C: Command>(_ command: C) async throws -> C.Output { try await runner.run(command) }
}

/// Something that runs commands, for the layers that must not know the queue.
package protocol CommandRunner: Sendable {
  func run<C: Command>(_ command: C) async throws -> C.Output
}
