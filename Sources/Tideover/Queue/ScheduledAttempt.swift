/// One attempt's way back to the scheduler.
private final class ScheduledAttempt: AttemptSupervisor {
  private let job: Job
  private let serial: Int
  private let engine: Engine

  init(_ job: Job, serial: Int, engine: Engine) {
    self.job = job
    self.serial = serial
    self.engine = engine
  }

  func mayTransmit() -> Bool { engine.mayTransmit(job, serial: serial) }

  func moved(bytes: Int) { engine.send(.moved(job, serial: serial, bytes: bytes)) }
}

extension Exchange.Setting {
  /// The setting that the scheduler's ticket describes.
  init(_ ticket: Scheduler.Ticket, for job: Job, engine: Engine) {
    self.init(
      number: ticket.number, startCount: ticket.startCount, isRestart: ticket.isRestart, isInDoubt: ticket.isInDoubt,
      restartRule: ticket.restartRule, isOffline: ticket.isOffline, hasFallback: ticket.hasFallback,
      supervisor: ScheduledAttempt(job, serial: ticket.serial, engine: engine))
  }
}
