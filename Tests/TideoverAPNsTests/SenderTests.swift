#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverAPNs
import TideoverSupport
import TideoverTesting

struct SenderTests {
  private let harness: Harness = Harness()
  private let sender: PushSender
  private let push: Push
  private let device: DeviceToken

  init() throws {
    let key = try ProviderKey(pem: Self.makeKey(), keyID: "KEY1234567", teamID: "TEAM123456")
    sender = PushSender(key: key, server: .custom(Harness.baseURL)) { [harness] in
      $0.recovery = harness.recovery
      $0.transport = harness.transport
      $0.maxConcurrentPushes = 10
    }
    push = try Push(PushPayload(body: "Hello"), topic: "com.example.news")
    device = try DeviceToken(PushServer.token(0))
  }

  private var tokenCount: Int { Set(harness.transport.requests.map { $0.headers["Authorization"] }).count }

  /// A P-256 key in the form of a .p8 file, made without any tool.
  private static func makeKey() throws -> String {
    // PKCS #8 as far as the secret number, which is the 32 bytes that follow.
    let head = try #require(Data(base64Encoded: "MEECAQAwEwYHKoZIzj0CAQYIKoZIzj0DAQcEJzAlAgEBBCA="))
    let text = (head + Data(repeating: 1, count: 32)).base64EncodedString(options: [
      .lineLength64Characters, .endLineWithLineFeed,
    ])
    return "-----BEGIN PRIVATE KEY-----\n\(text)\n-----END PRIVATE KEY-----\n"
  }

  private static func devices(_ count: Int, taken: Locked<Int> = Locked(0)) -> some Sequence<DeviceToken> & Sendable {
    Devices(count: count, taken: taken)
  }

  private struct Devices: Sequence, IteratorProtocol, Sendable {
    let count: Int
    let taken: Locked<Int>

    func next() -> DeviceToken? {
      taken.current < count ? try? DeviceToken(PushServer.token(taken.increment())) : nil
    }
  }

  @Test func providerTokenIsRenewedInsideApplesWindow() async throws {
    for (minutes, expected) in [(0, 1), (20, 1), (39, 2), (20, 2)] {
      harness.clock.advance(by: .seconds(minutes * 60))
      _ = try await sender.send(push, to: device)
      #expect(tokenCount == expected)
    }
  }

  @Test func aTokenThatExpiresWhenNewIsNotRenewedInALoop() async throws {
    harness.transport.script { _ in .json(#"{"reason":"ExpiredProviderToken"}"#, status: 403) }
    try await sender.send(push, to: Self.devices(50)) { #expect($0.advice == .fixSetUp) }
    #expect(tokenCount == 2)
    #expect(harness.transport.requests.count == 51)
  }

  @Test func fanOutTakesOnlyAWindowAheadOfItsReports() async throws {
    let taken = Locked(0)
    var reported = 0
    try await sender.send(push, to: Self.devices(3000, taken: taken)) { _ in
      #expect(taken.current - reported <= 20)
      reported += 1
    }
    #expect(reported == 3000)
  }

  @Test func aSlowFirstPushHoldsTheRestForOnlyASecond() async throws {
    harness.transport.script { _ in try await ScriptedTransport.stall() }
    let task = Task { try await sender.send(push, to: Self.devices(5)) { _ in } }
    try await eventually { !harness.paths.isEmpty }
    await harness.advance(by: .milliseconds(900))
    #expect(harness.paths.count == 1)
    await harness.advance(by: .milliseconds(200))
    try await eventually { harness.paths.count == 5 }
    task.cancel()
  }

  @Test func devicesMayArriveOneByOne() async throws {
    let devices = AsyncStream<DeviceToken> { continuation in
      for device in Self.devices(30) { continuation.yield(device) }
      continuation.finish()
    }
    var accepted = 0
    try await sender.send(push, to: devices) { accepted += $0.isAccepted ? 1 : 0 }
    #expect(accepted == 30)
  }

  @Test func cancellingReportsEveryDeviceTakenWithItsTrueOutcome() async throws {
    harness.transport.script { $0.path.hasSuffix("0001") ? .ok : try await ScriptedTransport.stall() }
    let taken = Locked(0)
    let results = Locked<[PushResult]>([])
    let task = Task { try await sender.send(push, to: Self.devices(500, taken: taken)) { results.append($0) } }
    try await eventually { harness.transport.requests.count == 11 && taken.current == 21 }
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    #expect(results.current.count == 21)
    #expect(results.current.count(where: \.isInDoubt) == harness.transport.requests.count - 1)
  }

  @Test func aDeviceThatArrivesAfterCancellingIsNotSent() async throws {
    let devices = AsyncStream<DeviceToken> { [device] in
      withUnsafeCurrentTask { $0?.cancel() }
      return device
    }
    let results = Locked<[PushResult]>([])
    let before = harness.recovery.tracker.changes
    _ = await Task { try await sender.send(push, to: devices) { results.append($0) } }.result
    #expect(results.current.map(\.failure?.delivery) == [.notSent])
    #expect(harness.recovery.tracker.changes == before, "it must not even reach the queue")
  }

  @Test func anOutageIsWaitedOutOnceAndNotForEachWindow() async throws {
    harness.transport.script { _ in throw TransportError.refused }
    let results = Locked<[PushResult]>([])
    let task = Task { try await sender.send(push, to: Self.devices(500)) { results.append($0) } }
    try await harness.advance { results.current.count == 500 }
    try await task.value
    #expect(Set(harness.paths).count <= 20, "each of the 25 windows would have probed with a device of its own")
    #expect(results.current.count { $0.advice == .retryLater && !$0.isInDoubt } == 500)
  }

  @Test(arguments: [
    (410, #"{"reason":"ExpiredToken","timestamp":1e99}"#, PushResult.Advice.dropDevice), (410, "", .dropDevice),
    (400, #"{"reason":"DeviceTokenNotForTopic"}"#, .fixSetUp), (400, #"{"reason":"IdleTimeout"}"#, .retryLater),
    (400, #"{"reason":"SomethingNew"}"#, .fixSetUp), (502, "<html>", .retryLater), (429, "[[[", .retryLater),
    (307, "", .fixSetUp),
  ])
  func everyReplyGetsAdvice(status: Int, body: String, advice: PushResult.Advice) async throws {
    harness.transport.script { _ in .json(body, status: status, headers: ["Retry-After": "900", "Location": "/x"]) }
    try await sender.send(push, to: Self.devices(3)) { #expect($0.advice == advice && $0.timestamp == nil) }
    #expect(harness.transport.requests.count == 3)
  }

  @Test(arguments: [TransportError.Kind.tls, .invalidRequest, .storage])
  func aFaultOnThisSideIsNotWorthARetry(kind: TransportError.Kind) async throws {
    harness.transport.script { _ in throw TransportError(kind, stage: .notSent) }
    #expect(try await sender.send(push, to: device).advice == .fixSetUp)
  }

  @Test func typedPayloadUsesApplesKeys() async throws {
    var payload = PushPayload(title: .localized("STORY", arguments: ["A"]), body: .localized("BODY"))
    payload.subtitle = "Sub"
    payload.badge = 0
    payload.sound = .critical(volume: 0.5)
    payload.category = "news"
    payload.threadID = "t"
    payload.isMutable = true
    payload.data = ["id": Int64.max, "tags": ["a"]]
    _ = try await sender.send(Push(payload, topic: "com.example.news"), to: device)
    let expected = """
      {"aps":{"alert":{"loc-key":"BODY","subtitle":"Sub","title-loc-args":["A"],"title-loc-key":"STORY"},"badge":0,\
      "category":"news","mutable-content":1,"sound":{"critical":1,"name":"default","volume":0.5},"thread-id":"t"},\
      "id":9223372036854775807,"tags":["a"]}
      """
    #expect(harness.transport.requests.map(\.bodyText) == [expected])
  }

  @Test func badInputIsRefusedByNameBeforeAnythingIsSent() async throws {
    func refused(_ word: String, _ body: () async throws -> Any) async {
      let failure = await #expect(throws: CommandFailure.self) { _ = try await body() }
      #expect(failure?.message.contains(word) == true, "\(word)")
    }
    func sized(_ count: Int) throws -> Push {
      try Push(json: Data(#"{"a":"\#(String(repeating: "x", count: count - 8))"}"#.utf8), topic: "t")
    }
    try sized(4096).check()
    await refused("4096") { try await sender.send(sized(4097), to: device) }
    await refused("JSON") { try Push(json: Data("[1]".utf8), topic: "t") }
    await refused("topic") { try Push(PushPayload(), topic: "a\r\nb").check() }
    await refused("aps") { try Push(.background(data: ["aps": 1]), topic: "t") }
    for token in ["", "abc", String(repeating: "g", count: 64), PushServer.token(1) + "0", PushServer.token(1) + "/."] {
      await refused("device token") { try DeviceToken(token) }
    }
    await refused("P-256") { try ProviderKey(pem: "", keyID: "KEY1234567", teamID: "TEAM123456") }
    await refused("team id") { try ProviderKey(pem: "", keyID: "KEY1234567", teamID: "\"") }
    #expect(harness.transport.requests.isEmpty)
  }

  @Test(.needs("openssl")) func aPublicKeyOrOneOnAnotherCurveIsRefused() async throws {
    let folder = try Folder()
    for pem in [try await PushServer.makeKey(in: folder, curve: "P-384"), folder.text("key.pub")] {
      let failure = #expect(throws: CommandFailure.self) {
        try ProviderKey(pem: pem, keyID: "KEY1234567", teamID: "TEAM123456")
      }
      #expect(failure?.message.contains("P-256") == true)
    }
  }
}
#endif
