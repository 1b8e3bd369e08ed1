/// Something that the ``Scheduler`` has decided, for the engine to carry out once it has released the lock.
enum SchedulerAction {
  case command(CommandRecord, any Worker, WorkerAction)
  /// Call a listener. `subject` is the worker of the write in doubt, if that is what the incident is about.
  indirect case ask(ListenerCall, subject: (any Worker)?)
  case publishCount(IncidentID, Int)
  /// The incident is over. Cancel its listener, if that is still running.
  indirect case close(IncidentID, IncidentEvent)
  indirect case report(any CredentialSource, AccountSignIn.Report)
  /// Let go of a value that may own objects of the app's, whose `deinit` must not run under the lock.
  indirect case release(any Sendable)
}

/// What the ``Worker`` of one command is to do. `activity` is the new activity count of its queue.
enum WorkerAction {
  case submitted(activity: Int)
  indirect case start(AttemptPermit)
  /// Cancel the attempt or reconcile step in progress.
  case interrupt
  case streamOpened(activity: Int)
  indirect case reconcile(serial: Int, CommandFailure)
  /// Ask the authenticator to renew these credentials, on this command's queue.
  indirect case renew(generation: Int, CommandFailure)
  /// The same, because they are about to run out.
  indirect case refreshEarly(generation: Int, usableUntil: Double)
  case finish(CommandOutcome, activity: Int)
}

/// One call of a listener, and what to tell it.
struct ListenerCall {
  let question: Incidents.Question
  let listener: RecoveryListener
  let scope: IncidentScope
  let round: Int
  let waitingCount: Int
  let failure: CommandFailure
  let isPasswordRejected: Bool
}
