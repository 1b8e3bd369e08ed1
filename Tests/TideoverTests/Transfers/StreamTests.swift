import Foundation
import TestSupport
import Testing
import TideoverSupport
import TideoverTesting

@testable import Tideover

@Suite(.timeLimit(.minutes(2)))
struct StreamTests {
  @Test func openStreamsHoldNoSlotAndAreNoActivity() async throws {
    let server = try LoopbackServer { request in
      guard request.path == "/events" else { return .respond(.ok) }
      return .pieces([Data("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nx".utf8)], pause: .seconds(100))
    }
    let queue = CommandQueue(baseURL: server.url)
    var streams: [ResponseStream] = []
    for _ in 0..<queue.maxConcurrentCommands { streams.append(try await queue.stream(HTTPRequest(.get, "/events"))) }
    #expect(queue.activityCount == 0)
    try await queue.submit(Fetch.post("/login")).output()
    #expect(queue.engine.read { $0.commands.runningCount } == streams.count)
    withExtendedLifetime(streams) {}
  }

  @Test(arguments: TransportKind.allCases)
  func theHeadComesFirstAndASlowReaderHoldsTheServerBack(kind: TransportKind) async throws {
    let piece = noise(1 << 16)
    let count = 1024
    let sent = Locked(0)
    let head = Data("HTTP/1.1 200 OK\r\nContent-Length: \(count << 16)\r\n\r\n".utf8)
    let server = try LoopbackServer { request in
      struct Pieces: Sequence, IteratorProtocol, Sendable {
        let make: @Sendable () -> Data?
        func next() -> Data? { make() }
      }
      guard request.path == "/new" else { return .respond(.status(302, ["Location": "/new"])) }
      let pieces = Pieces {
        let number = sent.increment()
        return number == 1 ? head : number <= count + 1 ? piece : nil
      }
      return .pieces(pieces)
    }
    let queue = CommandQueue(baseURL: server.url) {
      $0.transport = kind.make()
      $0.maxBodyBytes = 10
      $0.timeout = .seconds(5)
    }
    let stream = try await queue.stream(HTTPRequest(.get, "/old"))
    #expect(stream.head.url?.path == "/new")
    #expect(stream.totalBytes == count << 16)
    var before = -1
    try await eventually {
      try await Task.sleep(for: .milliseconds(200))
      defer { before = sent.current }
      return before == sent.current
    }
    if TransportKind.exact.contains(kind) { #expect(sent.current < count / 2) }
    var offset = 0
    for try await data in stream {
      #expect(data.first == piece[offset % piece.count])
      #expect(data.last == piece[(offset + data.count - 1) % piece.count])
      offset += data.count
    }
    #expect(offset == count << 16)
  }

  @Test(arguments: TransportKind.allCases)
  func troubleBeforeTheHeadIsRetriedAndACutAfterItIsAnError(kind: TransportKind) async throws {
    let count = Locked(0)
    let server = try LoopbackServer { _ in
      count.increment() == 1 ? .respond(.json("busy", status: 503)) : .cut(.json("123456"), after: 3)
    }
    let stream = try await CommandQueue(baseURL: server.url) { $0.transport = kind.make() }.stream(
      HTTPRequest(.get, "/"))
    var received = Data()
    let failure = await #expect(throws: CommandFailure.self) { for try await data in stream { received += data } }
    #expect(failure?.kind == .damagedReply)
    #expect(received == Data("123".utf8))
    #expect(server.requests.count == 2)
  }

  @Test func aPausedStreamDoesNotTimeOutAndDroppingItFreesItsSlot() async throws {
    let server = try LoopbackServer { _ in .respond(HTTPResponse(status: 200, body: Data(count: 3 << 20))) }
    let clock = ManualClock()
    let queue = CommandQueue(baseURL: server.url) { $0.recovery = RecoveryCenter { $0.clock = clock } }
    do {
      let stream = try await queue.stream(HTTPRequest(.get, "/"))
      // Once the buffer is full, the transfer is paused and nothing times it.
      try await eventually { !queue.engine.read { $0.isCountingTime } }
      server.closeConnections()
      clock.advance(by: .seconds(600))
      #expect(queue.engine.read { $0.commands.count } == 1)
      withExtendedLifetime(stream) {}
    }
    try await eventually { queue.activityCount == 0 }
  }
}
