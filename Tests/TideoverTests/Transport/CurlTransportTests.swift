#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

@Suite(.timeLimit(.minutes(2)))
struct CurlTransportTests {
  private func reply(to raw: Data) async throws -> HTTPResponse {
    let server = try LoopbackServer { _ in .raw(raw) }
    defer { withExtendedLifetime(server) {} }
    return try await CurlTransport().send(.get, server.url)
  }

  @Test func untidyHeadsAreRead() async throws {
    let head =
      "HTTP/1.1 103 Early\r\nA: early\r\n\r\nHTTP/1.1 200\nA:1\nB: x\n y\na:  2 \nTransfer-Encoding: chunked\nC: "
    let response = try await reply(to: Data(head.utf8) + [0xE9] + Data("\n\n1\r\nz\r\n0\r\nA: trailer\r\n\r\n".utf8))
    #expect(response.headers.values(for: "A") == ["1", "2"])
    #expect(response.headers["B"] == "x y")
    #expect(response.headers["C"] == "é")
    #expect(response.text == "z")
  }

  @Test(arguments: [
    ("deflate", "eJzLSM3JyQcABiwCFQ==", "hello"), ("deflate", "y0jNyckHAA==", "hello"), ("gzip", "", ""),
    ("none", "aGVsbG8=", "hello"),
    ("GZIP", "H4sIAAAAAAACA8tIzcnJBwCGphA2BQAAAB+LCAAAAAAAAgPLSM3JyQcAhqYQNgUAAAAAAA==", "hellohello"),
  ])
  func untidyEncodingsAreRead(coding: String, body: String, text: String) async throws {
    let raw =
      try Data("HTTP/1.1 200 OK\r\nContent-Encoding: \(coding)\r\n\r\n".utf8) + #require(Data(base64Encoded: body))
    #expect(try await reply(to: raw).text == text)
  }

  @Test(arguments: ["X: y\r\n", "\r\nHTTP/1.1 102 Wait\r\n"])
  func endlessHeadsHitTheLimit(line: String) async throws {
    let server = try LoopbackServer { _ in
      .raw(Data(("HTTP/1.1 102 Wait\r\n" + String(repeating: line, count: 5000)).utf8))
    }
    #expect(try await CurlTransport { $0.maxHeaderBytes = 4096 }.error(from: server).kind == .tooLarge)
  }

  @Test func oneEndlessHeaderLineHitsALimit() async throws {
    let server = try LoopbackServer { _ in .respond(.status(200, ["X": String(repeating: "a", count: 200_000)])) }
    #expect(try await CurlTransport().error(from: server).kind == .tooLarge)
  }

  @Test func aHandleCarriesNothingOverAndInventsNoHeaders() async throws {
    let server = try LoopbackServer { _ in .respond(.ok) }
    let transport = CurlTransport()
    _ = try await transport.send(.get, server.url, headers: ["X-Empty": ""], body: .text("query"))
    _ = try await transport.send(.post, server.url)
    _ = try await transport.send(.get, server.url)
    let requests = server.requests
    #expect(requests.map { "\($0.method) \($0.bodyText)" } == ["GET query", "POST ", "GET "])
    #expect(requests.map { $0.headers["X-Empty"] } == ["", nil, nil])
    #expect(requests[1].headers["Content-Type"] == nil)
    #expect(requests[1].headers["Content-Length"] == "0")
  }

  @Test func aThousandWritesUnderFaultsAreNeverDoubledOrMisreported() async throws {
    let random = Locked(SeededRandom(seed: 3))
    let ledger = Locked<[String]>([])
    let faults = Locked(0)
    let server = try LoopbackServer { request in
      // Several faults in a row are followed by a probe.
      guard request.method == .post else { return .respond(.ok) }
      let roll = random.withLock { $0.next() % 10 }
      if roll != 0 { ledger.append(request.path) }
      if roll < 2 { faults.increment() }
      return roll < 2 ? .drop : .respond(.ok)
    }
    let handles = CommandQueue(baseURL: server.url) { $0.maxConcurrentCommands = 16 }.submit(1000) { .post("/\($0)") }
    for (index, handle) in handles.enumerated() where (try? await handle.value) != nil {
      #expect(ledger.current.contains("/\(index)"))
    }
    #expect(server.requests.count { $0.method == .post } == 1000)
    #expect(handles.unknownCount == faults.current)
  }
}
#endif
