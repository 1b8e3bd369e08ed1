/// One attempt's way back to the scheduler.
final class ScheduledAttempt: AttemptSupervisor {
  private let record: CommandRecord
  private let serial: Int
  private let engine: Engine

  init(_ record: CommandRecord, serial: Int, engine: Engine) {
    self.record = record
    self.serial = serial
    self.engine = engine
  }

  var interruption: Interruption? { engine.read { _ in record.interruption } }

  func mayTransmit() -> Bool { engine.mayTransmit(record, serial: serial) }

  func report(_ sign: AttemptSign) { engine.send(.attemptReported(record, serial: serial, sign)) }
}
