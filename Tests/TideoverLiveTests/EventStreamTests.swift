import Foundation
import TestSupport
import Testing
import Tideover
import TideoverLive
import TideoverSupport
import TideoverTesting

struct EventStreamTests {
  private let rig: LiveRig = LiveRig()
  private var peer: ScriptedPeer { rig.peer }
  private var harness: Harness { rig.harness }
  private let post: HTTPRequest = HTTPRequest(.post, "/ask", body: .text("Why?"))

  @Test func itResumesAfterTheLastWholeEventAndSaysSoFirst() async {
    let reading = await rig.read(harness.makeQueue().eventStream("/feed") { $0.lastEventID = "6" })
    peer.send("id: 7\ndata: a\n\nid: 8\ndata: half\n")
    peer.cut()
    peer.send("data: b\n\n")
    await harness.advance(by: .seconds(1))
    #expect(reading.lines == ["a", "again", "b"])
    #expect(rig.requests.map { $0.headers["Last-Event-ID"] } == ["6", "7"])
    #expect(rig.requests[0].headers["Accept"] == "text/event-stream")
  }

  @Test func anEmptyIdTakesBackAHandSetHeader() async {
    let request = HTTPRequest(.get, "/feed", headers: ["Last-Event-ID": "6"])
    let reading = await rig.read(harness.makeQueue().eventStream(request))
    peer.send("id\ndata: a\n\n")
    peer.close()
    await harness.advance(by: .seconds(1))
    #expect(rig.requests.map { $0.headers["Last-Event-ID"] } == ["6", nil])
    #expect(reading.lines == ["a", "again"])
  }

  @Test func retryIsWaitedForOnThisConnectionAndLaterOnes() async {
    let reading = await rig.read(harness.makeQueue().eventStream("/feed"))
    peer.send("retry: 10000\n")
    for count in 1...2 {
      peer.close()
      await harness.advance(by: .seconds(10))
      #expect(peer.connectionCount == count)
      await harness.advance(by: .milliseconds(200))
      #expect(peer.connectionCount == count + 1)
    }
    #expect(reading.lines == ["again", "again"])
  }

  @Test func a204EndsIt() async {
    let reading = await rig.read(harness.makeQueue().eventStream("/feed"))
    harness.transport.script { _ in .status(204) }
    peer.send("data: last\n\n")
    peer.close()
    await harness.advance(by: .seconds(60))
    #expect(reading.lines == ["last"])
    #expect(reading.hasFinished)
    #expect(rig.requests.count == 2)
  }

  @Test(arguments: [
    (HTTPResponse.status(404), CommandFailure.Kind.status), (.status(403), .status),
    (.status(206, ["Content-Type": "text/event-stream"]), .status), (.status(200), .payload),
    (.status(200, ["Content-Type": "text/html"]), .payload), (.json("{}", headers: ["Content-Length": "2"]), .payload),
  ])
  func aReplyThatIsNoStreamIsAFinalFailure(reply: HTTPResponse, kind: CommandFailure.Kind) async {
    harness.transport.script { _ in reply }
    let reading = await rig.read(harness.makeQueue().eventStream("/feed"))
    await harness.advance(by: .seconds(60))
    #expect(reading.failure?.kind == kind)
    #expect(reading.failure?.response?.status == reply.status)
    #expect(rig.requests.count == 1)
  }

  @Test func theContentTypeMayHaveParametersAndCapitals() async {
    harness.transport.script { [peer] _ in peer.accept(headers: ["Content-Type": "Text/Event-Stream ; charset=utf-8"]) }
    peer.send("data: a\n\n")
    #expect(await rig.read(harness.makeQueue().eventStream("/feed")).lines == ["a"])
  }

  @Test func anEventPastTheLimitFailsByNameAndIsReportedOnce() async {
    let reported = Locked(0)
    harness.recovery.listenForFailures { _ in reported.increment() }
    let reading = await rig.read(harness.makeQueue().eventStream("/feed") { $0.maxMessageBytes = 100 })
    peer.send("data: a\n\ndata: " + String(repeating: "x", count: 200))
    await harness.advance(by: .seconds(60))
    #expect(reading.lines == ["a"])
    #expect(reading.failure?.kind == .tooLarge)
    #expect(reading.failure?.failureReason?.contains("100 bytes") == true)
    #expect(reading.failure?.wasShown == true)
    #expect(reported.current == 1)
    #expect(rig.requests.count == 1)
  }

  @Test func anEventThatDoesNotDecodeIsReportedInItsPlace() async throws {
    struct Price: Decodable, Sendable { let unitPrice: Int }
    let queue = harness.makeQueue { configuration in
      configuration.coder.decoder.keyDecodingStrategy = .convertFromSnakeCase
      configuration.coder.envelope = Envelope()
    }
    peer.send("data: {\"unit_price\":1}\n\ndata: {}\n\ndata: {\"unit_price\":2}\n\n")
    let stream = queue.eventStream("/prices")
    var seen: [String] = []
    for try await update in stream.decoding(Price.self).prefix(3) {
      switch try #require(update.message) {
      case .success(let price): seen.append("\(price.unitPrice)")
      case .failure(let failure): seen.append("\(failure.kind): \(failure.failureReason ?? "")")
      }
    }
    #expect(seen == ["1", "payload: Missing field unitPrice.", "2"])
    #expect(try stream.decode(Price.self, from: ServerEvent(data: #"{"unit_price":3}"#)).unitPrice == 3)
  }

  // MARK: A streamed write

  @Test func aPostEndsWithItsReply() async {
    let reading = await rig.read(harness.makeQueue().eventStream(post))
    peer.send("retry: 1\nid: 1\ndata: Because.\n\n")
    peer.close()
    await harness.advance(by: .seconds(60))
    #expect(reading.lines == ["Because."])
    #expect(reading.hasFinished)
    #expect(rig.requests.count == 1)
  }

  @Test(arguments: [false, true])
  func aCutPostIsReportedAndNotRepeated(isKeyed: Bool) async {
    let prompt = harness.prompt(for: .uncertain)
    let stream = harness.makeQueue().eventStream(post) { $0.command.idempotency = isKeyed ? Idempotency() : nil }
    let reading = await rig.read(stream)
    peer.send("data: Be\n\n")
    peer.cut()
    await harness.advance(by: .seconds(60))
    #expect(reading.lines == ["Be"])
    #expect(reading.failure?.isWriteInDoubt == true)
    #expect(rig.requests.count == 1)
    #expect(prompt.incidents.isEmpty)
  }

  @Test func aPostThatDidNotLeaveIsSentAgain() async {
    harness.transport.script { _ in throw TransportError.refused }
    let reading = await rig.read(harness.makeQueue().eventStream(post))
    await harness.advance(by: .seconds(10))
    rig.heal()
    peer.send("data: a\n\n")
    await harness.advance(by: .seconds(5))
    #expect(reading.lines == ["a"])
  }

  @Test func aPostIsLeftAloneUntilItsSilenceEndsIt() async {
    let reading = await rig.read(harness.makeQueue().eventStream(post))
    harness.recovery.probeNow()
    await harness.suspend(for: .seconds(600))
    await harness.changeAddress()
    await harness.advance(by: .seconds(59))
    #expect(!reading.hasEnded)
    await harness.advance(by: .seconds(2))
    #expect(reading.failure?.kind == .timeout)
    #expect(reading.failure?.isWriteInDoubt == true)
    #expect(rig.requests.count == 1)
  }

  @Test func cancellingAPostSaysThatItMayHaveLandedButAlertsNobody() async {
    let reported = Locked(0)
    harness.recovery.listenForFailures { _ in reported.increment() }
    let reading = await rig.read(harness.makeQueue().eventStream(post))
    reading.cancel()
    await harness.settle()
    #expect(reading.failure?.kind == .cancelled)
    #expect(reading.failure?.isWriteInDoubt == true)
    #expect(!peer.isConnected)
    #expect(reported.current == 0)
  }

  @Test func signingOutEndsAPostToo() async throws {
    let (queue, auth) = rig.makeSignedInQueue()
    let reading = await rig.read(queue.eventStream(post))
    try await auth.signOut()
    await harness.settle()
    #expect(reading.failure?.kind == .accountChanged)
    #expect(!peer.isConnected)
  }

  @Test func aPostThatIsDeclaredAReadReconnects() async {
    let reading = await rig.read(harness.makeQueue().eventStream(post) { $0.command.isRead = true })
    peer.cut()
    await harness.advance(by: .seconds(1))
    #expect(reading.lines == ["again"])
    #expect(rig.requests.map(\.bodyText) == ["Why?", "Why?"])
  }

  // MARK: Screens

  @Test func eachOpeningAndEachEventInvalidates() async {
    let changes = Locked<[Set<String>]>([])
    let watch = harness.recovery.changeLog.changes.observe { changes.append($0.topics) }
    let queue = harness.makeQueue()
    let live = queue.invalidate(["notes", "tags"], onEventsFrom: "/events") { $0.type == "changed" ? [$0.data] : [] }
    peer.send("event: changed\ndata: notes\n\nevent: typing\ndata: notes\n\n")
    peer.cut()
    await harness.advance(by: .seconds(1))
    #expect(changes.current == [["notes", "tags"], ["notes"], ["notes", "tags"]])
    live.cancel()
    await harness.settle()
    #expect(!peer.isConnected)
    watch.cancel()
  }

  @Test func invalidationNeverPromptsAndOutlastsAnyOutage() async {
    let prompt = harness.prompt(for: .server)
    harness.transport.script { _ in .status(503) }
    let queue = harness.makeQueue()
    let live = queue.invalidate(["notes"], onEventsFrom: "/events")
    await harness.advance(by: .seconds(200))
    #expect(queue.activityCount == 0)
    #expect(prompt.incidents.isEmpty)
    rig.heal()
    await harness.advance(by: .seconds(4))
    #expect(peer.isConnected)
    live.cancel()
  }
}
