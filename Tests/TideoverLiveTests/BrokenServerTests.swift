#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

@testable import TideoverLive

/// What libcurl and libwslay are given by servers that break the rules, over real sockets.
@Suite(.timeLimit(.minutes(2)))
struct BrokenServerTests {
  private static func upgrade(for request: HTTPRequest, changing changes: HTTPHeaders = [:]) -> Data {
    let answer = Handshake.answer(to: request.headers["Sec-WebSocket-Key"] ?? "")
    var headers: HTTPHeaders = [
      "Upgrade": "WebSocket", "Connection": "keep-alive, Upgrade", "Sec-WebSocket-Accept": answer,
    ]
    for field in changes.fields { headers[field.name] = field.value }
    return Data(("HTTP/1.1 101 OK\r\n" + headers.fields.map { "\($0.name): \($0.value)\r\n" }.joined() + "\r\n").utf8)
  }

  private func read(_ server: LoopbackServer, until isDone: (Reading) -> Bool) async throws -> Reading {
    let queue = CommandQueue(baseURL: server.url)
    let reading = Reading(queue.webSocket("/"), in: queue.recovery)
    try await eventually { isDone(reading) }
    return reading
  }

  @Test func theAnswerToAKeyIsThatOfTheStandardsExample() {
    #expect(Handshake.answer(to: "dGhlIHNhbXBsZSBub25jZQ==") == "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=")
  }

  @Test(
    arguments: [
      ["Sec-WebSocket-Accept": "x"], ["Upgrade": "h2c"], ["Connection": "close"], ["Sec-WebSocket-Extensions": "x"],
    ] as [HTTPHeaders])
  func aWrongHandshakeIsAFinalFailure(changes: HTTPHeaders) async throws {
    let server = try LoopbackServer { .raw(Self.upgrade(for: $0, changing: changes)) }
    #expect(try await read(server, until: \.hasEnded).failure?.kind == .payload)
    #expect(server.requests.count == 1)
  }

  /// Text that is not UTF-8 or stops inside a character, a reserved bit, an unknown kind, a masked frame, a stray
  /// continuation, a close code that may not be sent, and a frame that is cut.
  @Test(
    arguments: [
      [0x81, 1, 0xFF], [0x81, 1, 0xC3], [0xC1, 0], [0x83, 0], [0x81, 0x80, 0, 0, 0, 0], [0x80, 0],
      [0x88, 2, 0x03, 0xED],
      [0x81, 5, 0x62],
    ] as [[UInt8]])
  func aBrokenFrameEndsOnlyItsConnection(frame: [UInt8]) async throws {
    let count = Locked(0)
    let server = try LoopbackServer { request in
      // A first message comes in the same packet as the handshake's reply.
      .raw(Self.upgrade(for: request) + [0x81, 1, 0x61] + (count.increment() == 1 ? frame : [0x88, 2, 0x03, 0xE8]))
    }
    let reading = try await read(server, until: \.hasEnded)
    #expect(reading.lines == ["a", "again", "a"])
    #expect(reading.hasFinished)
  }

  @Test func aHugeFrameIsRefusedAtItsFirstByte() async throws {
    let server = try LoopbackServer { .raw(Self.upgrade(for: $0) + [0x82, 127, 0x7F] + repeatElement(0xFF, count: 8)) }
    #expect(try await read(server, until: \.hasEnded).failure?.kind == .tooLarge)
  }

  @Test func aHeadThatNeverEndsIsRefused() async throws {
    let server = try LoopbackServer { _ in
      .raw(Data("HTTP/1.1 101 OK\r\nX: ".utf8) + Data(repeating: 0x78, count: 1 << 20))
    }
    #expect(try await read(server, until: \.hasEnded).failure?.kind == .tooLarge)
  }

  @Test func aRefusalWithAChunkedBodyStillGivesItsStatus() async throws {
    let reply = "HTTP/1.1 403 No\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nno\r\n0\r\n\r\n"
    let server = try LoopbackServer { _ in .raw(Data(reply.utf8)) }
    #expect(try await read(server, until: \.hasEnded).failure?.response?.status == 403)
  }

  @Test func aHandshakeThatIsNeverAnsweredTimesOutAndIsTriedAgain() async throws {
    let server = try LoopbackServer { _ in .stall }
    let socket = CommandQueue(baseURL: server.url) { $0.timeout = .milliseconds(200) }.webSocket("/")
    try await eventually { server.requests.count >= 2 }
    await socket.close()
    #expect(socket.state == .closed)
  }

  @Test(arguments: [("data: a\n\n", false), ("data: a\n\ndata: hal", true)])
  func aPostsReplyWithNoFramingCountsAsCutInsideAnEvent(body: String, isCut: Bool) async throws {
    let server = try LoopbackServer { _ in
      .raw(Data("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n\(body)".utf8))
    }
    let queue = CommandQueue(baseURL: server.url)
    let reading = Reading(queue.eventStream(HTTPRequest(.post, "/")), in: queue.recovery)
    try await eventually { reading.hasEnded }
    #expect(reading.lines == ["a"])
    #expect(reading.failure?.isWriteInDoubt ?? false == isCut)
  }
}
#endif
