import Testing

@testable import Tideover

struct AdmissionTests {
  private var admission: Admission = Admission()
  private let queue: QueueID

  init() { queue = admission.addQueue(limit: 4) }

  @discardableResult
  private mutating func add(_ number: Int, endpoint: Endpoint = 1, priority: Double = 0, role: Plan.Role = .ordinary)
    -> GroupID
  {
    let command = CommandID(index: number)
    let key = WaitGroup.Key(queue: queue, origin: OriginID(index: 0), endpoint: endpoint, role: role)
    admission.add(command, to: queue, rank: Rank(value: -priority, serial: number), isActivity: true)
    let group = admission.join(command, key, at: 0).group
    admission.enqueue(command, as: .ready)
    return group
  }

  /// Starts all that may start.
  private mutating func started() throws -> [Int] {
    var numbers: [Int] = []
    while case .start(let command, _) = admission.nextAction(at: 0) {
      admission.takeSlot(for: command, keepsWaiting: false)
      numbers.append(command.index)
    }
    try admission.checkInvariants()
    return numbers
  }

  @Test mutating func commandsStartByPriorityThenInOrderWithinTheLimit() throws {
    for number in 0..<5 { add(number, endpoint: Endpoint(number % 2)) }
    add(5, priority: 1)
    #expect(try started() == [5, 0, 1, 2])
    admission.freeSlot(of: CommandID(index: 0))
    #expect(try started() == [3])
  }

  @Test mutating func aHeldGroupIsPassedOver() throws {
    let held = add(0)
    add(1, endpoint: 2)
    admission.setHeld(held, true)
    #expect(try started() == [1])
    admission.setHeld(held, false)
    #expect(try started() == [0])
  }

  @Test mutating func aPausedQueueStartsOnlySignIn() throws {
    admission.setPaused(queue, true)
    add(0)
    add(1, priority: .infinity, role: .login)
    #expect(try started() == [1])
  }

  @Test mutating func theNewestStalledReadGivesItsSlotOnlyWhenAnotherEndpointWantsIt() throws {
    for number in 0..<5 { add(number) }
    for number in try started() { admission.setStalled(CommandID(index: number), true) }
    #expect(admission.nextAction(at: 0) == nil)
    add(5, endpoint: 2)
    #expect(admission.nextAction(at: 0) == .reclaimSlot(CommandID(index: 3)))
    admission.freeSlot(of: CommandID(index: 3))
    #expect(try started() == [5])
  }

  @Test mutating func theInvariantsNoticeASlotLeftIdle() {
    add(0)
    let idle = admission
    #expect(throws: BrokenInvariant.self) { try idle.checkInvariants() }
  }
}
