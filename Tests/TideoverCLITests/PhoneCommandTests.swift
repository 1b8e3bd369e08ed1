#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

/// What only a whole process can go through, and `tide`'s own reading of redirects.
struct PhoneCommandTests {
  @Test func aStoppedProcessUsesUpNoTimeout() async throws {
    let sender = Locked<Child?>(nil)
    // The server's own thread keeps the time. A task could wait behind other tests until the timeout had passed.
    let server = try LoopbackServer { _ in
      sender.current?.send(SIGSTOP)
      Thread.sleep(forTimeInterval: 5)
      sender.current?.send(SIGCONT)
      // The reply is not there on waking, so reading first would not be enough.
      Thread.sleep(forTimeInterval: 1)
      return .respond(.ok)
    }
    // Started under the lock, it is known by the time that its request is read.
    let child = try sender.withLock { sender in
      let child = try Child([tidePath, "send", "-X", "POST", "\(server.url)", "--timeout", "4"])
      sender = child
      return child
    }
    #expect(try await child.finished().status == 0, "\(child.errors)")
    #expect(server.requests.count == 1)
  }

  @Test(.needsNamespaces) func aKilledProcessLeavesNoWriteInTheKernel() async throws {
    try await PhoneNetwork.test(over: [.plain]) { phone, route in
      // The handshake passes, and the write does not.
      try await phone.drop(fromPhone: "ip length gt 900", toPhone: nil)
      let url = try #require(route.url)
      let child = try Child([tidePath, "send", "\(url)/pay", "-d", String(repeating: "x", count: 1000)])
      try await eventually { try await phone.unacknowledgedBytes > 1000 }
      child.send(SIGKILL)
      try await child.finished()
      #expect(try await phone.unacknowledgedBytes == 0)
    }
  }

  @Test func sendPrintsALoginPageAndBatchDoesNotTrustIt() async throws {
    let page = HTTPResponse(status: 200, headers: ["Content-Type": "text/html"], body: Data("<form>".utf8))
    let server = try LoopbackServer { .respond($0.method == .get ? page : .status(302, ["Location": "/login"])) }
    let sent = try await tide("send", "-X", "POST", "\(server.url)/pay")
    #expect(sent.status == 0)
    #expect(sent.output == "<form>")
    let batch = try await tide("batch", "-", "--base", "\(server.url)", input: #"{"id":"a","url":"/pay","json":1}"#)
    #expect(batch.status == 3)
    #expect(try batch.lines()["a"]?.outcome == "unknown")
  }
}
#endif
