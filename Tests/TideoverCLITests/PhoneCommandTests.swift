#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

/// What only a whole process can go through, and `tide`'s own reading of redirects.
struct PhoneCommandTests {
  @Test func aStoppedProcessUsesUpNoTimeout() async throws {
    let release = DispatchSemaphore(value: 0)
    let server = try LoopbackServer { _ in
      _ = release.wait(timeout: .now() + 100)
      return .respond(.ok)
    }
    let child = try Child([tidePath, "send", "-X", "POST", "\(server.url)", "--timeout", "4"])
    try await eventually { server.requests.count == 1 }
    child.send(SIGSTOP)
    try await Task.sleep(for: .seconds(5))
    child.send(SIGCONT)
    // The reply is not there on waking, so reading first would not be enough.
    try await Task.sleep(for: .seconds(1))
    release.signal()
    #expect(try await child.finished().status == 0, "\(child.errors)")
  }

  @Test func aKilledProcessLeavesNoWriteInTheKernel() async throws {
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
