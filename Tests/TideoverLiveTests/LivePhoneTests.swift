#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverLive
import TideoverSupport

/// Live connections on a real kernel, whose network changes under them.
@Suite(.needsNamespaces)
struct LivePhoneTests {
  @Test func bothKindsFollowThePhoneFromNetworkToNetwork() async throws {
    try await PhoneNetwork.test(over: [.plain]) { phone, _ in
      let events = try #require(try await phone.serve("live_events.py", port: 9001))
      let queue = CommandQueue(baseURL: try await phone.serve("live_socket.py", port: 9002))
      // With no idle timeout, only news of the network can replace them.
      let stream = queue.eventStream("\(events)/quiet") { $0.idleTimeout = nil }
      let socket = queue.webSocket("/") { options in
        options.idleTimeout = nil
        options.onOpen = { try await $0.send("first") }
      }
      let readings = [Reading(stream, in: queue.recovery), Reading(socket, in: queue.recovery)]
      try await eventually { readings.allSatisfy { $0.lines == ["first"] } }

      // Their own path stays as it is.
      try await phone.run("ip route add 10.77.0.0/24 dev wifi")
      try await socket.send("header X-None").confirm()
      try await phone.changeAddress()
      try await eventually { readings.allSatisfy { $0.lines.filter { !$0.isEmpty } == ["first", "again", "first"] } }

      try await phone.disconnect()
      try await eventually { [stream.state, socket.state].allSatisfy { $0 == .waiting(for: .offline) } }
      let waiting = socket.submit("written in the tunnel")
      try await phone.connect()
      try await waiting.confirm()
      try await eventually { readings[0].lines.count == 5 }
      try await eventually { readings[1].lines.suffix(3) == ["again", "first", "written in the tunnel"] }
    }
  }

  @Test func aMessageOnAReplacedConnectionIsNotLeftInTheKernel() async throws {
    try await PhoneNetwork.test(over: [.plain]) { phone, _ in
      let queue = CommandQueue(baseURL: try await phone.serve("live_socket.py", port: 9002))
      let socket = queue.webSocket("/")
      try await socket.send("a").confirm()
      try await phone.forgetConnections()
      let stuck = try await socket.send("b")
      #expect(try await phone.unacknowledgedBytes > 0)
      queue.recovery.probeNow()
      let failure = await #expect(throws: CommandFailure.self) { try await stuck.confirm() }
      #expect(failure?.isWriteInDoubt == true)
      try await socket.send("c").confirm()
      try await eventually(within: .seconds(5)) { try await phone.unacknowledgedBytes == 0 }
    }
  }
}
#endif
