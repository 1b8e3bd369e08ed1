import Foundation
import TestSupport
import Testing
import Tideover
import TideoverLive
import TideoverSupport
import TideoverTesting

/// What event streams and WebSockets share.
struct LiveRecoveryTests {
  enum Kind: CaseIterable {
    case events
    case socket
  }

  /// Either kind of connection. Holding this does not keep it open; its reader does.
  private struct Live {
    let reading: Reading
    let states: Locked<[LiveState]>

    var state: LiveState? { states.current.last }
  }

  private let rig: LiveRig = LiveRig()
  private var peer: ScriptedPeer { rig.peer }
  private var harness: Harness { rig.harness }

  private func open(_ kind: Kind, on queue: CommandQueue? = nil, options: CommandOptions = CommandOptions()) async
    -> Live
  {
    let queue = queue ?? harness.makeQueue()
    let stream = kind == .events ? queue.eventStream("/live") { $0.command = options } : nil
    let socket = kind == .socket ? queue.webSocket("/live") { $0.command = options } : nil
    let states = Locked<[LiveState]>([])
    if let updates = stream?.states ?? socket?.states {
      harness.recovery.tracker.startAppCode { for await state in updates { states.append(state) } }
    }
    let reading =
      stream.map { Reading($0, in: harness.recovery) } ?? Reading(socket ?? queue.webSocket(""), in: harness.recovery)
    await harness.settle()
    return Live(reading: reading, states: states)
  }

  private func send(_ text: String, as kind: Kind) { peer.send(kind == .events ? "data: \(text)\n\n" : text) }

  @Test(arguments: Kind.allCases) func anOpenConnectionHoldsNoSlotAndIsNoActivity(kind: Kind) async throws {
    let queue = harness.makeQueue { $0.maxConcurrentCommands = 1 }
    let live = await open(kind, on: queue)
    #expect(queue.activityCount == 0)
    harness.heal()
    try await queue.submit(Fetch.get("/other")).output()
    await harness.advance(by: .seconds(50))
    #expect(live.state == .open)
    #expect(peer.connectionCount == 1)
  }

  @Test(arguments: Kind.allCases) func cancellingTheReaderClosesIt(kind: Kind) async throws {
    let live = await open(kind)
    live.reading.cancel()
    await harness.advance(by: .seconds(100))
    #expect(live.reading.error is CancellationError)
    #expect(!peer.isConnected)
    #expect(rig.requests.count == 1)
    try await eventually { live.state == .closed }
  }

  @Test func droppingItClosesItAndReleasesItsQueue() async throws {
    weak var released: CommandQueue?
    do {
      let queue = harness.makeQueue()
      released = queue
      send("a", as: .events)
      for try await _ in queue.eventStream("/live") { break }
      let socket = queue.webSocket("/live") { $0.onOpen = { _ = try await $0.receive() } }
      await harness.settle()
      #expect(socket.state == .open)
    }
    await harness.advance(by: .seconds(100))
    #expect(!peer.isConnected)
    #expect(rig.requests.count == 2)
    try await eventually { released == nil }
  }

  @Test(arguments: Kind.allCases) func anOutageIsOneIncidentWithOtherCommands(kind: Kind) async throws {
    let prompt = harness.prompt(for: .server)
    let queue = harness.makeQueue()
    let live = await open(kind, on: queue)
    harness.transport.script { _ in .status(503) }
    peer.cut()
    let other = queue.submit(Fetch.get("/other"))
    await harness.advance(by: .seconds(300))
    #expect(prompt.incidents.map(\.waitingCount) == [2])
    try await eventually { live.state == .waiting(for: .server) }
    harness.transport.script { [peer] in $0.path == "/live" ? peer.accept() : .ok }
    send("back", as: kind)
    await harness.advance(by: .seconds(4))
    try await other.output()
    #expect(live.reading.lines == ["again", "back"])
    #expect(prompt.incidents.count == 1)
    #expect(prompt.dismissals == 1)
  }

  @Test(arguments: Kind.allCases) func withNoListenerItWaitsOfflineForAsLongAsItTakes(kind: Kind) async throws {
    let live = await open(kind)
    harness.transport.script { _ in throw TransportError.offline }
    harness.connectivity.status = .offline
    peer.cut()
    await harness.advance(by: .seconds(600))
    try await eventually { live.state == .waiting(for: .offline) }
    rig.heal()
    harness.connectivity.status = NetworkStatus(interface: .cellular)
    await harness.advance(by: .milliseconds(200))
    #expect(live.reading.lines == ["again"])
  }

  @Test(arguments: Kind.allCases) func aConnectionThatDiesLateDoesNotDismissTheOfflineNotice(kind: Kind) async throws {
    let prompt = harness.prompt(for: .offline)
    let live = await open(kind)
    harness.link.silenceConnections()
    harness.transport.script { _ in throw TransportError.offline }
    harness.connectivity.status = .offline
    let other = harness.makeQueue().submit(Fetch.get("https://other.example/"))
    await harness.advance(by: .seconds(120))
    #expect(prompt.incidents.map(\.waitingCount) == [2])
    #expect(prompt.dismissals == 0)
    #expect(!live.reading.hasEnded)
    other.cancel()
  }

  @Test(arguments: Kind.allCases) func theUsersCancelEndsItWithNoSecondPrompt(kind: Kind) async throws {
    let prompt = harness.prompt(for: .server)
    harness.transport.script { _ in .status(503) }
    let live = await open(kind)
    await harness.advance(by: .seconds(10))
    try await prompt.answer(.cancel, in: harness)
    await harness.advance(by: .seconds(60))
    #expect(live.reading.failure?.wasShown == true)
    #expect(prompt.incidents.count == 1)
  }

  @Test(arguments: Kind.allCases) func aRunOf500sIsOutlastedQuietly(kind: Kind) async {
    let reported = Locked(0)
    harness.recovery.listenForFailures { _ in reported.increment() }
    harness.transport.script { _ in .status(500) }
    let live = await open(kind)
    await harness.advance(by: .seconds(120))
    #expect(rig.requests.count < 120)
    rig.heal()
    send("a", as: kind)
    await harness.advance(by: .seconds(4))
    #expect(live.reading.lines == ["a"])
    #expect(reported.current == 0)
  }

  @Test(arguments: Kind.allCases) func anExpiredTokenIsRefreshedOnceForEveryone(kind: Kind) async throws {
    let valid = Locked("Bearer t0")
    let (queue, _) = rig.makeSignedInQueue { $0 == valid.current }
    let live = await open(kind, on: queue)
    valid.exchange("Bearer t1")
    peer.cut()
    let other = queue.submit(Fetch.get("/other"))
    await harness.advance(by: .seconds(2))
    try await other.output()
    #expect(live.reading.lines == ["again"])
    #expect(rig.refreshCount == 1)
  }

  @Test(arguments: Kind.allCases) func aServerThatRefusesEveryTokenCausesNoRefreshLoop(kind: Kind) async {
    var options = CommandOptions()
    options.isExplicit = false
    let live = await open(kind, on: rig.makeSignedInQueue { _ in false }.queue, options: options)
    await harness.advance(by: .seconds(300))
    #expect(rig.requests.count < 12)
    #expect(live.state != .open)
  }

  @Test(arguments: Kind.allCases, [false, true])
  func signingOutEndsItAndItNeverGoesOnAsAnotherAccount(kind: Kind, isBetweenConnections: Bool) async throws {
    let (queue, auth) = rig.makeSignedInQueue()
    let live = await open(kind, on: queue)
    if isBetweenConnections { peer.cut() }
    await harness.settle()
    try await auth.signIn(.bearer("other", account: "bob"))
    await harness.advance(by: .seconds(100))
    #expect(live.reading.failure?.kind == .accountChanged)
    #expect(!peer.isConnected)
    #expect(rig.requests.count == 1)
  }

  @Test(arguments: Kind.allCases) func itWaitsForAFirstSignIn(kind: Kind) async throws {
    let auth = Authenticator(for: Harness.baseURL)
    let live = await open(kind, on: harness.makeQueue { $0.authenticator = auth })
    await harness.advance(by: .seconds(100))
    try await eventually { live.state == .waiting(for: .login) }
    try await auth.signIn(.bearer("t0", account: "ada"))
    try await eventually { live.state == .open }
    #expect(rig.requests.map { $0.headers["Authorization"] } == ["Bearer t0"])
  }

  @Test(arguments: Kind.allCases) func aNetworkChangeOrTheForegroundReconnectsAtOnce(kind: Kind) async {
    let live = await open(kind)
    await harness.changeAddress()
    #expect(live.reading.lines == ["again"])
    harness.recovery.probeNow()
    await harness.settle()
    #expect(live.reading.lines == ["again", "again"])
  }

  @Test(arguments: Kind.allCases) func theyAlsoCutABackoffShort(kind: Kind) async throws {
    let live = await open(kind)
    for wake in [harness.recovery.probeNow, { harness.connectivity.status = NetworkStatus(interface: .cellular) }] {
      peer.cut()
      await harness.settle()
      #expect(!peer.isConnected)
      wake()
      await harness.settle()
      #expect(peer.isConnected)
    }
    let round: [LiveState] = [.waiting(for: .backoff), .connecting, .open]
    try await eventually { Array(live.states.current.suffix(7)) == [.open] + round + round }
  }

  @Test(arguments: Kind.allCases) func aSilentConnectionIsReplacedAfterTheIdleTimeout(kind: Kind) async {
    let live = await open(kind)
    harness.link.silenceConnections()
    await harness.advance(by: .seconds(59))
    #expect(peer.connectionCount == 1)
    await harness.advance(by: .seconds(2))
    #expect(live.reading.lines == ["again"])
  }

  @Test(arguments: Kind.allCases) func aHeartbeatIsNotSilence(kind: Kind) async {
    let live = await open(kind)
    for _ in 0..<20 {
      // A socket's own pings are its heartbeat.
      if kind == .events { peer.send(":\n") }
      await harness.advance(by: .seconds(55))
    }
    #expect(live.reading.lines.isEmpty)
  }

  @Test(arguments: Kind.allCases) func afterASuspensionAConnectionGetsAMomentToShowLife(kind: Kind) async {
    let live = await open(kind)
    await harness.suspend(for: .seconds(600))
    send("still here", as: kind)
    await harness.advance(by: .seconds(10))
    harness.link.silenceConnections()
    await harness.suspend(for: .seconds(600))
    #expect(live.reading.lines == ["still here"])
    await harness.advance(by: .seconds(3))
    #expect(live.reading.lines == ["still here", "again"])
  }

  @Test(arguments: Kind.allCases) func aServerThatClosesAtOnceIsNotHammered(kind: Kind) async {
    let times = Locked<[Duration]>([])
    harness.transport.script { [peer, clock = harness.clock] _ in
      times.append(clock.now)
      peer.send("data: welcome\n\n")
      peer.close(code: 1011)
      return peer.accept()
    }
    let live = await open(kind)
    await harness.advance(by: .seconds(120))
    let gaps = zip(times.current.dropFirst(), times.current).map(-).dropFirst(5)
    #expect(gaps.allSatisfy((Duration.milliseconds(1500)...Duration.seconds(3)).contains))
    #expect(Set(gaps).count > 30)
    #expect(!live.reading.hasEnded)
  }

  @Test(arguments: Kind.allCases) func aConnectionThatLastedStartsTheBackoffAfresh(kind: Kind) async {
    let live = await open(kind)
    for _ in 0..<8 { peer.cut() }
    await harness.advance(by: .seconds(30))
    peer.cut()
    await harness.advance(by: .milliseconds(100))
    #expect(live.reading.lines.count == 9)
  }

  @Test(arguments: Kind.allCases, [false, true])
  func theDeadlineIsForAllItsConnections(kind: Kind, isBetweenConnections: Bool) async {
    var options = CommandOptions()
    options.deadline = .seconds(10)
    let live = await open(kind, options: options)
    peer.cut()
    await harness.advance(by: .milliseconds(9990))
    if isBetweenConnections { peer.cut() }
    await harness.settle()
    #expect(!live.reading.hasEnded)
    await harness.advance(by: .milliseconds(11))
    #expect(live.reading.failure?.isPastDeadline == true)
    #expect(!peer.isConnected)
  }

  @Test(arguments: Kind.allCases) func cancelAllEndsItAlsoBetweenConnections(kind: Kind) async {
    let queue = harness.makeQueue()
    for isBetweenConnections in [false, true] {
      let live = await open(kind, on: queue)
      if isBetweenConnections { peer.cut() }
      await harness.settle()
      queue.cancelAll()
      await harness.advance(by: .seconds(10))
      #expect(live.reading.error is CancellationError)
      #expect(!peer.isConnected)
    }
  }

  @Test func aSlowReaderHoldsTheServerBackAndIsNotSilence() async throws {
    let stream = harness.makeQueue().eventStream("/live")
    let text = String(repeating: "x", count: 100_000)
    for _ in 0..<50 { send(text, as: .events) }
    peer.cut()
    await harness.advance(by: .seconds(600))
    #expect(peer.connectionCount == 1)
    #expect(peer.isConnected)
    let reading = await rig.read(stream)
    await harness.advance(by: .seconds(1))
    #expect(reading.lines == Array(repeating: text, count: 50) + ["again"])
  }
}
