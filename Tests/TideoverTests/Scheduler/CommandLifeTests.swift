import Testing

@testable import Tideover

struct CommandLifeTests {
  private let start: Moment = Moment(world: 0)
  private var backoff: Backoff = Backoff(policy: RecoveryPolicy(), seed: 1)
  private var life: CommandLife
  private let permit: AttemptPermit

  /// An unrepeatable write whose first attempt has just started.
  init() throws {
    life = CommandLife(
      CommandSpec(url: try AbsoluteURL("https://a.example/"), endpoint: 1, isWrite: true, isRepeatable: false))
    _ = life.submit(prerequisites: 0, doubt: nil, at: start)
    permit = life.start(isProbe: false, credentials: nil, isOnline: true, at: start)
  }

  private mutating func fail(_ delivery: Delivery, blame: Blame) throws {
    var diagnosis = Diagnosis(failure: CommandFailure(.connectionLost), cause: .origin, mayRepeat: delivery != .unknown)
    diagnosis.failure.delivery = delivery
    _ = life.attemptFailed(
      diagnosis, blame: blame, waitCause: nil, policy: RecoveryPolicy(), backoff: &backoff, at: start)
    try life.checkInvariants()
  }

  @Test mutating func aWriteThatIsCancelledBeforeItLeavesNeverDoes() {
    _ = life.stop(.cancelled, at: start)
    #expect(life.phase == .finished)
    #expect(life.mayTransmit(permit.serial, at: 0) == false)
  }

  @Test mutating func aWriteOnTheWireOutlivesItsCancellation() {
    #expect(life.mayTransmit(permit.serial, at: 0) == true)
    _ = life.stop(.cancelled, at: start)
    #expect(life.phase == .running)
    #expect(life.attempt?.interruption == .cancelled)
  }

  @Test mutating func aWriteInDoubtIsNotQueuedAgain() throws {
    try fail(.unknown, blame: .origin(isDown: true))
    #expect(life.phase == .uncertain)
  }

  @Test mutating func itsOwnFailureIsRetriedAfterABackoff() throws {
    try fail(.refused, blame: .command)
    #expect(life.phase == .waiting(.backingOff))
    #expect((0.05...0.1).contains(life.nextWake))
  }

  @Test mutating func aRestartKeepsTheAttemptsNumber() throws {
    try fail(.notSent, blame: .nobody)
    let next = life.start(isProbe: false, credentials: nil, isOnline: true, at: start)
    #expect(next.number == 1)
    #expect(next.startCount == 2)
    #expect(!life.isRunning(permit.serial))
  }
}
