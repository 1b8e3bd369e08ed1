import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

/// Connections that are given up or closed under their requests, and replies that take their time, on loopback.
@Suite(.timeLimit(.minutes(2)))
struct ConnectionEndTests {
  /// A server that answers `/held` only after the semaphore has been signalled, and everything else at once.
  private func holdingServer(until release: DispatchSemaphore) throws -> LoopbackServer {
    try LoopbackServer { request in
      if request.path == "/held", release.wait(timeout: .now() + 100) == .success { release.signal() }
      return .respond(.ok)
    }
  }

  @Test func urlSessionRestartsReadsAtAChangeAndLetsAWriteFinish() async throws {
    let release = DispatchSemaphore(value: 0)
    let server = try holdingServer(until: release)
    let connectivity = FakeConnectivity()
    let queue = CommandQueue(baseURL: server.url) { configuration in
      configuration.transport = URLSessionTransport()
      configuration.timeout = .seconds(3600)
      configuration.recovery = RecoveryCenter { $0.connectivity = connectivity }
    }
    let read = queue.submit(Fetch.get("/held"))
    let write = queue.submit(Fetch.post("/held", json: 1))
    try await eventually { server.requests.count == 2 }
    try await queue.run(Fetch.get("/"))
    connectivity.status = NetworkStatus(interface: .cellular)
    try await eventually { server.requests.count == 4 }
    release.signal()
    try await [read, write].allSucceed()
    #expect(read.attempts == 1)
    #expect(server.requests.count { $0.method == .post } == 1)
    // The idle third connection was not used for the restart.
    #expect(server.connectionCount == 4)
  }

  @Test func theDefaultTimeoutSparesASlowReplyOnEveryTransport() async throws {
    let pieces =
      [Data("HTTP/1.1 200 OK\r\nContent-Length: 33000\r\n\r\n".utf8)] + Array(repeating: Data(count: 750), count: 44)
    let server = try LoopbackServer { _ in .pieces(pieces, pause: .milliseconds(500)) }
    let queues = TransportKind.allCases.map { kind in CommandQueue(baseURL: server.url) { $0.transport = kind.make() } }
    let once = Fetch.get("/").with { $0.isRepeatable = false }
    let spared = queues.map { $0.submit(once) }
    let limited = queues.map { $0.submit(once.with { $0.timeout = .seconds(3) }) }
    for handle in limited { #expect(try await handle.failure().kind == .timeout) }
    for handle in spared { #expect(try await handle.output().count == 33000) }
    withExtendedLifetime(server) {}
  }

  #if os(Linux)
  private func queue(to nginx: ExternalServer, concurrency: Int = 8) -> CommandQueue {
    CommandQueue(baseURL: nginx.url("https")) { configuration in
      configuration.transport = CurlTransport { $0.authorityFile = nginx.authority }
      configuration.maxConcurrentCommands = concurrency
      configuration.timeout = .seconds(3600)
    }
  }

  @Test(.needs("nginx")) func goAwayLeavesNoWriteUnknownAndDoublesNone() async throws {
    let server = try LoopbackServer { _ in .respond(.json("1")) }
    let nginx = try await ExternalServer.nginx(
      listen: "ssl http2", site: "keepalive_requests 40; location / { proxy_pass \(server.url); }")
    try await queue(to: nginx, concurrency: 16).submit(1000) { .post("/\($0)", json: $0) }.allSucceed()
    #expect(server.requests.map(\.path).sorted() == (0..<1000).map { "/\($0)" }.sorted())
    withExtendedLifetime(nginx) {}
  }

  @Test(.needs("nginx")) func anHTTP2ConnectionThatEndsWithNoGoAwayLeavesItsWritesUnknown() async throws {
    let release = DispatchSemaphore(value: 0)
    defer { release.signal() }
    let server = try holdingServer(until: release)
    let nginx = try await ExternalServer.nginx(listen: "ssl http2", site: "location / { proxy_pass \(server.url); }")
    let writes = queue(to: nginx).submit(4) { .post("/held", json: $0) }
    try await eventually { server.requests.count == 4 }
    nginx.process.send(SIGKILL)
    #expect(try await writes.failures().allSatisfy(\.isWriteInDoubt))
  }

  @Test(.needs("nginx")) func quickRequestsDoNotWaitForASlowOneOnAColdPoolWithoutHTTP2() async throws {
    let release = DispatchSemaphore(value: 0)
    let server = try holdingServer(until: release)
    let nginx = try await ExternalServer.nginx(
      listen: "ssl", site: "proxy_read_timeout 1h; location / { proxy_pass \(server.url); }")
    let queue = queue(to: nginx)
    let slow = queue.submit(Fetch.get("/held"))
    try await queue.submit(3) { .get("/\($0)") }.allSucceed()
    #expect(!slow.isFinished)
    release.signal()
    try await slow.output()
    withExtendedLifetime(nginx) {}
  }
  #endif
}
