import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

enum TransportKind: CaseIterable {
  #if os(Linux)
  case curl
  #endif
  case urlSession

  func make(_ configure: (inout TransportOptions) -> Void = { _ in }) -> any Transport {
    #if os(Linux)
    if self == .curl { return CurlTransport(configure: configure) }
    #endif
    return URLSessionTransport(configure: configure)
  }

  /// The transports that keep every rule. docs/transports.md lists the ones that Linux's URLSession breaks.
  static var exact: [TransportKind] {
    #if os(Linux)
    [.curl]
    #else
    allCases
    #endif
  }
}

extension Transport {
  func send(
    _ method: HTTPMethod = .get, _ url: URL, headers: HTTPHeaders = [:], body: HTTPBody? = nil, limit: Int = 1 << 26
  ) async throws -> HTTPResponse {
    var context = TransportContext(request: HTTPRequest(method, url.absoluteString, headers: headers, body: body))
    context.maxBodyBytes = limit
    return try await send(context)
  }

  func error(_ method: HTTPMethod = .get, from server: LoopbackServer, limit: Int = 1 << 26) async throws
    -> TransportError
  {
    defer { withExtendedLifetime(server) {} }
    do { _ = try await send(method, server.url, limit: limit) } catch let error as TransportError { return error }
    throw TestFailure("the request succeeded")
  }
}

/// What every transport must do, over real sockets.
@Suite(.timeLimit(.minutes(2)))
struct ConformanceTests {
  /// "hello" a hundred times, as gzip.
  static let gzip: Data = Data(base64Encoded: "H4sIAAAAAAACA8tIzcnJzxglRhIBACh4i8j0AQAA") ?? Data()

  @Test(arguments: TransportKind.allCases)
  func methodsHeadersAndBodiesArriveOverOneConnection(kind: TransportKind) async throws {
    let server = try LoopbackServer {
      .respond(HTTPResponse(status: 201, headers: ["X-B": "2"], body: $0.body?.data ?? Data()))
    }
    let transport = kind.make()
    let bytes = Data((0..<300_000).map { UInt8(truncatingIfNeeded: $0) })
    let methods: [HTTPMethod] = [.post, .get, .put, .head, .patch, .delete, .options]
    for method in methods {
      let body: HTTPBody? = [.post, .put, .patch].contains(method) ? .data(bytes) : nil
      let response = try await transport.send(method, server.url, headers: ["X-A": "1"], body: body)
      #expect(response.status == 201)
      #expect(response.headers["x-b"] == "2")
      #expect(response.body == body?.data ?? Data())
    }
    #expect(server.requests.map(\.method) == methods)
    #expect(server.requests.allSatisfy { $0.headers["X-A"] == "1" })
    #expect(server.connectionCount == 1)
  }

  @Test(arguments: TransportKind.allCases, [302, 307, 401, 404, 503])
  func everyStatusIsReturnedAndNothingIsFollowedOrRemembered(kind: TransportKind, status: Int) async throws {
    let headers: HTTPHeaders = [
      "Location": "/next", "WWW-Authenticate": "Basic realm=\"r\"", "Set-Cookie": "a=1", "Cache-Control": "max-age=60",
    ]
    let server = try LoopbackServer { _ in .respond(.status(status, headers)) }
    let transport = kind.make()
    for _ in 0..<2 { #expect(try await transport.send(.get, server.url).status == status) }
    #expect(server.requests.map { $0.headers["Cookie"] } == [nil, nil])
  }

  @Test(
    arguments: TransportKind.allCases,
    [
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
      "HTTP/1.0 200 OK\r\n\r\nhello",
    ])
  func everyFramingIsRead(kind: TransportKind, raw: String) async throws {
    let server = try LoopbackServer { _ in .raw(Data(raw.utf8)) }
    #expect(try await kind.make().send(.get, server.url).text == "hello")
    #expect(server.requests.count == 1)
  }

  @Test(arguments: TransportKind.allCases)
  func gzipIsDecodedAndTheLimitCountsDecodedBytes(kind: TransportKind) async throws {
    let server = try LoopbackServer { _ in
      .respond(HTTPResponse(status: 200, headers: ["Content-Encoding": "gzip"], body: Self.gzip))
    }
    #expect(try await kind.make().send(.get, server.url, limit: 500).text == String(repeating: "hello", count: 100))
    #expect(try await kind.make().error(from: server, limit: 499).kind == .tooLarge)
  }

  @Test(arguments: TransportKind.allCases)
  func endlessBodyHitsTheLimit(kind: TransportKind) async throws {
    let pieces = [Data("HTTP/1.1 200 OK\r\n\r\n".utf8)] + Array(repeating: Data(count: 1 << 16), count: 2000)
    #expect(
      try await kind.make().error(from: LoopbackServer { _ in .pieces(pieces) }, limit: 1 << 20).kind == .tooLarge)
  }

  @Test(
    arguments: TransportKind.allCases,
    [
      "", "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nabc", "220 mail ready\r\n",
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n",
    ])
  func lostOrCutReplyIsAnErrorThatAdmitsTheSend(kind: TransportKind, raw: String) async throws {
    let server = try LoopbackServer { _ in .raw(Data(raw.utf8)) }
    #expect(try await kind.make().error(.post, from: server).stage != .notSent)
    #expect(server.requests.count == 1)
  }

  @Test(arguments: TransportKind.allCases)
  func cancellationIsPromptBeforeAndAfterTheSend(kind: TransportKind) async throws {
    let server = try LoopbackServer { _ in .stall }
    let transport = kind.make()
    let late = Task { try await transport.error(.post, from: server) }
    try await eventually { server.requests.count == 1 }
    late.cancel()
    #expect(try await (late.value.kind, late.value.stage) == (.cancelled, .sent))
    let early = Task {
      withUnsafeCurrentTask { $0?.cancel() }
      return try await transport.error(.post, from: server)
    }
    #expect(try await early.value.stage == .notSent && server.requests.count == 1)
  }

  @Test(arguments: TransportKind.allCases)
  func aRefusedReadIsNotSentAndAForgedHeaderNeverLeaves(kind: TransportKind) async throws {
    let server = try LoopbackServer { _ in .respond(.ok) }
    let forged = await #expect(throws: TransportError.self) {
      try await kind.make().send(.get, server.url, headers: ["A": "1\r\nB: 2"])
    }
    #expect(forged?.kind == .invalidRequest)
    #expect(server.requests.isEmpty)
    server.refuseConnections()
    let error = try await kind.make().error(from: server)
    #expect(error.kind == .refused)
    #expect(error.stage == .notSent)
    #expect(error.code != 0)
  }

  @Test(arguments: TransportKind.allCases)
  func aQueueRecoversFromADeadServerAndKeepsBodiesOnA307(kind: TransportKind) async throws {
    let server = try LoopbackServer { .respond($0.path == "/old" ? .status(307, ["Location": "/new"]) : .ok) }
    server.refuseConnections()
    let queue = CommandQueue(baseURL: server.url) { $0.transport = kind.make() }
    let read = queue.submit(Fetch.get("/"))
    try await eventually { read.attempts > 2 }
    try server.acceptConnections()
    try await read.output()
    try await queue.run(Fetch.post("/old", json: [1]))
    #expect(server.requests.map { $0.path + $0.bodyText } == ["/", "/old[1]", "/new[1]"])
  }

  @Test(arguments: TransportKind.exact)
  func aRefusedWriteIsProvedNotSent(kind: TransportKind) async throws {
    let server = try LoopbackServer { _ in .drop }
    server.refuseConnections()
    #expect(try await kind.make().error(.post, from: server).stage == .notSent)
  }

  @Test(arguments: TransportKind.exact, [false, true])
  func aWriteIsNotResentWhenAReusedConnectionDies(kind: TransportKind, serverDiesToo: Bool) async throws {
    let box = Locked<LoopbackServer?>(nil)
    let server = try LoopbackServer { request in
      if request.method == .post, serverDiesToo { box.exchange(nil)?.refuseConnections() }
      return request.method == .post ? .drop : .respond(.ok)
    }
    if serverDiesToo { box.exchange(server) }
    let transport = kind.make()
    _ = try await transport.send(.get, server.url)
    #expect(try await transport.error(.post, from: server).stage == .sent)
    #expect(server.requests.map(\.method) == [.get, .post])
  }

  @Test(arguments: TransportKind.allCases)
  func aVisiblyClosedConnectionIsNotUsed(kind: TransportKind) async throws {
    let server = try LoopbackServer { _ in .respond(.ok) }
    let transport = kind.make()
    for _ in 0..<20 {
      _ = try await transport.send(.post, server.url, body: .text("x"))
      server.closeConnections()
    }
    #expect(server.requests.count == 20)
  }

  @Test(
    arguments: TransportKind.exact,
    [
      Data("HTTP/1.1 200 OK\r\nContent-Ty".utf8), Data("HTTP/1.1 200 OK\r\nA: b\r\n".utf8),
      Data("HTTP/1.1 100 Continue\r\n\r\n".utf8), Data("HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\n\r\nabc".utf8),
      Data("HTTP/1.1 200 OK\r\nContent-Length: 3\r\nContent-Length: 1\r\n\r\nabc".utf8),
      Data("HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\nabc".utf8),
      Data("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n".utf8) + gzip.dropLast(3),
      Data("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n".utf8) + gzip.dropLast(8) + Data(count: 8),
      Data("HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\nabc".utf8),
    ])
  func subtlyDamagedRepliesAreErrors(kind: TransportKind, raw: Data) async throws {
    let error = try await kind.make().error(from: LoopbackServer { _ in .raw(raw) })
    #expect(error.kind == .damagedReply, "\(error)")
  }
}
