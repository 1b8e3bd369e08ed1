/// What a ``CommandLife`` asks the scheduler to do next.
enum CommandStep {
  case enqueue(Readiness)
  case interrupt(Interruption)
  /// It will end when its write in flight does, so it no longer counts as waiting. The attempt may be interrupted.
  case awaitWrite(Interruption?)
  /// Its attempt has stalled, or shows life again.
  case setStalled(Bool)
  /// Its attempt has ignored its interruption, and counts as having failed like this.
  indirect case abandonAttempt(Diagnosis)
  /// Its wait to see whether the credentials work for others is over.
  case recheckCredentials
  /// It leaves its wait group, to ask the server whether the write happened.
  indirect case reconcile(serial: Int, CommandFailure)
  /// Nothing but a listener can say whether the write happened.
  case askListener
  /// It is over. Whatever it has under way is interrupted, if a reason is given.
  case finish(CommandOutcome, interrupting: Interruption? = nil)
}

/// What a waiting command needs before it may start.
enum Readiness {
  /// Only a slot.
  case ready
  /// The end of its own backoff.
  case backingOff
  /// A slot, and a token from its endpoint's retry budget.
  case retrying
}

/// Why a command ends without a result of its own.
enum CommandEnding {
  case cancelled
  case deadline
  indirect case failure(CommandFailure)

  var interruption: Interruption { if case .deadline = self { .deadline } else { .cancelled } }
}

/// Hands a command's output to its caller. The scheduler only passes it along.
typealias OutputDelivery = @Sendable () -> Void

/// How a command has ended.
enum CommandOutcome {
  case success(OutputDelivery)
  /// A listener said that the write happened, so there is no reply to decode.
  case applied(attempts: Int)
  case cancelled
  indirect case failure(CommandFailure)
}

/// What a command's reconcile step has found out about its write.
enum ReconcileFinding {
  case applied(OutputDelivery)
  case notApplied
  case cannotTellYet
  case unavailable
}

/// Whose trouble a failed attempt is.
enum Blame: Equatable {
  case command
  /// `isDown` says whether the origin's circuit breaker is open.
  case origin(isDown: Bool)
  /// Too many transfers shared a slow link.
  case crowding
  /// The attempt was cut short on this device, which says nothing about the command or the server.
  case nobody

  var isOrigin: Bool { if case .origin = self { true } else { false } }
}

/// The trouble that holds a waiting command, to be reported if the command ends there.
struct WaitCause {
  var failure: CommandFailure?
  /// Whether it is newer than any failure of the command's own, as that of the refresh which it waits for is.
  var replacesOwnFailure: Bool = false
  /// Whether a listener has shown it.
  var wasShown: Bool = false
}
