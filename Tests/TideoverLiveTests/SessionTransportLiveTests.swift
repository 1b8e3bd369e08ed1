#if os(Linux)
import Foundation
import FoundationNetworking
import TestSupport
import Testing
import Tideover
import TideoverLive
import TideoverSupport
import TideoverTesting

/// The URLSession transport's part, as far as Linux's URLSession can show it. Apple's is a different implementation.
@Suite(.timeLimit(.minutes(2)))
struct SessionTransportLiveTests {
  @Test(.needs("sse-starlette")) func aNetworkChangeReplacesAnOpenStream() async throws {
    let server = try await ExternalServer.python("live_events.py")
    let connectivity = FakeConnectivity()
    let queue = CommandQueue(baseURL: server.url()) { configuration in
      configuration.transport = URLSessionTransport()
      configuration.recovery = RecoveryCenter { $0.connectivity = connectivity }
    }
    let reading = Reading(queue.eventStream("/quiet") { $0.idleTimeout = nil }, in: queue.recovery)
    try await eventually { reading.lines == ["first"] }
    connectivity.status = NetworkStatus(interface: .cellular)
    try await eventually { reading.lines == ["first", "again", "first"] }
    withExtendedLifetime(server) {}
  }

  @Test func aSocketThatURLSessionCannotOpenFailsByName() async throws {
    let server = try LoopbackServer { _ in .drop }
    let queue = CommandQueue(baseURL: server.url) { $0.transport = URLSessionTransport() }
    let reading = Reading(queue.webSocket("/"), in: queue.recovery)
    try await eventually { reading.hasEnded }
    #expect(reading.failure?.failureReason == "On Linux, only CurlTransport carries a WebSocket.")
  }
}
#endif
