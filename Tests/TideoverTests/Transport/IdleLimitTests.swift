#if os(Linux)
import Foundation
import TestSupport
import Testing
import TideoverSupport
import TideoverTesting

@testable import Tideover

/// Counts the descriptors that a transport really holds. One test runs at a time, since each needs over a hundred.
@Suite(.serialized)
struct IdleLimitTests {
  /// A server that holds each request to `/held` until it is released, and knows its clients' sockets.
  private final class Server: Sendable {
    let loopback: LoopbackServer

    private let release: DispatchSemaphore = DispatchSemaphore(value: 0)
    /// Each client socket's inode, with its descriptor. A socket that has been reset can be told by nothing else.
    private let clients: Locked<[ino_t: Int32]> = Locked([:])

    init() throws {
      loopback = try LoopbackServer { [release, clients] request in
        let port = URL(string: request.url)?.port
        clients.withLock { $0.merge(Self.sockets(connectedTo: port)) { _, new in new } }
        if request.path == "/held" { _ = release.wait(timeout: .now() + 100) }
        return request.path == "/endless" ? .stall : .respond(.ok)
      }
    }

    /// How many of the sockets that ever sent a request still have their descriptors.
    var openClients: Int { clients.current.count { inode, descriptor in Self.inode(of: descriptor) == inode } }

    /// libcurl takes every name under `localhost` for loopback, with no lookup.
    func url(origin: Int = 0, path: String = "/") throws -> URL {
      try #require(URL(string: "http://host\(origin).localhost:\(loopback.url.port ?? 0)\(path)"))
    }

    /// Sends `count` requests, and answers none until all have arrived, so that each needs a connection.
    func serveAtOnce(_ count: Int, through transport: CurlTransport) async throws {
      let url = try url(path: "/held")
      let expected = loopback.requests.count + count
      let requests = (0..<count).map { _ in Task { try await transport.send(.get, url) } }
      try await eventually { loopback.requests.count == expected }
      for _ in requests { release.signal() }
      for request in requests { _ = try await request.value }
    }

    private static func sockets(connectedTo port: Int?) -> [ino_t: Int32] {
      let names = (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd")) ?? []
      var sockets: [ino_t: Int32] = [:]
      for descriptor in names.compactMap({ Int32($0) }) {
        // Another test may be given the descriptor at any moment, so the inode is read before and after.
        guard let inode = inode(of: descriptor), let peer = TCPSocket(descriptor: descriptor).peerAddress else {
          continue
        }
        if Int(peer.port) == port, peer.host == "127.0.0.1", Self.inode(of: descriptor) == inode {
          sockets[inode] = descriptor
        }
      }
      return sockets
    }

    private static func inode(of descriptor: Int32) -> ino_t? {
      var status = stat()
      return fstat(descriptor, &status) == 0 ? status.st_ino : nil
    }
  }

  @Test func manyOriginsLeaveOnlyTheNewestConnections() async throws {
    let server = try Server()
    let transport = CurlTransport()
    for origin in 0..<300 { _ = try await transport.send(.get, server.url(origin: origin)) }
    try await eventually { server.openClients <= IdleLimit.maxConnections }
    #expect(server.openClients == IdleLimit.maxConnections)
    _ = try await transport.send(.get, server.url(origin: 299))
    #expect(server.loopback.connectionCount == 300)
  }

  @Test func aBurstIsTrimmedAndABusyConnectionIsSpared() async throws {
    let server = try Server()
    let transport = CurlTransport()
    let url = try server.url(path: "/endless")
    let endless = Task { try await transport.send(.get, url) }
    try await eventually { server.loopback.requests.count == 1 }
    try await server.serveAtOnce(64, through: transport)
    try await eventually { server.openClients == IdleLimit.maxConnections + 1 }
    #expect(try await transport.send(.post, server.url()).status == 200)
    endless.cancel()
    let error = await #expect(throws: TransportError.self) { try await endless.value }
    #expect(error?.kind == .cancelled)
  }

  @Test func aBusyTransportReusesMoreConnectionsThanTheLimit() async throws {
    // A machine that stalls for a second between two rounds makes the connections idle, so that run is made again.
    try await eventually {
      let server = try Server()
      let transport = CurlTransport()
      for _ in 0..<3 { try await server.serveAtOnce(64, through: transport) }
      return server.loopback.connectionCount == 64
    }
  }

  @Test(.needsNamespaces) func aReplacedPoolCountsTowardTheSameLimit() async throws {
    try await PhoneNetwork.test(over: [.http2]) { phone, route in
      let transport = CurlTransport { $0.authorityFile = phone.authority }
      let server = try Server()
      let url = try #require(route.url).appendingPathComponent("held/pay")
      // The write keeps the old pool alive.
      let write = Task { try await transport.send(.post, url) }
      defer { write.cancel() }
      try await phone.waitForRequests(1)
      let origins = 0..<IdleLimit.maxConnections - 1
      for origin in origins { _ = try await transport.send(.get, server.url(origin: origin)) }

      try await phone.changeAddress()
      let status = SystemConnectivity.shared.status
      transport.networkChanged(NetworkChange(from: status, to: status))
      for origin in origins { _ = try await transport.send(.get, server.url(origin: origin)) }
      #expect(server.loopback.connectionCount == 2 * origins.count)
      try await eventually { server.openClients == origins.count }
    }
  }

}
#endif
