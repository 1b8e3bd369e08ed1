#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

/// The faults that a phone meets without being told, made by the kernel in a private network.
///
/// Timeouts are an hour where they must play no part, so a fault that goes unnoticed fails the test by hanging.
@Suite(.needsNamespaces)
struct PhoneTests {
  /// The reply is the number of the connection.
  private typealias Call = Request<String>

  private func patientQueue(_ phone: PhoneNetwork, _ route: PhoneNetwork.Route) -> CommandQueue {
    phone.makeQueue(route) { $0.timeout = .seconds(3600) }
  }

  @Test func anAddressChangeRestartsRepeatableCommandsUncounted() async throws {
    try await PhoneNetwork.test { phone, route in
      let queue = patientQueue(phone, route)
      let prompt = Prompt()
      queue.recovery.listen(for: .server, prompt.show)
      let keyed = Call.post("/held/keyed", json: 1).with { $0.idempotency = Idempotency() }
      let repeatable = [queue.submit(Call.get("/held/read")), queue.submit(keyed)]
      let payment = queue.submit(Call.post("/held/pay", json: 1))
      try await phone.waitForRequests(3)
      try await phone.changeAddress()
      try await eventually { phone.requests.count == 5 }
      try phone.releaseReplies()
      for handle in repeatable {
        try await handle.output()
        #expect(handle.attempts == 1)
      }
      try await queue.submit(Call.post("/later", json: 1)).output()
      #expect(!payment.isFinished)
      #expect(phone.requests.count { $0 == "POST /held/pay" } == 1)
      #expect(prompt.incidents.isEmpty)
    }
  }

  @Test func anAddressChangeRetiresIdleConnections() async throws {
    try await PhoneNetwork.test { phone, route in
      let queue = patientQueue(phone, route)
      let before = try await queue.run(Call.get("/"))
      try await phone.changeAddress()
      try await eventually { try await Child.output(of: ["ss", "-Htn", "state", "established"]).isEmpty }
      #expect(try await queue.submit(Call.post("/pay", json: 1)).output() != before)
    }
  }

  @Test func aChangeElsewhereAndAThinkingServerCostNoConnection() async throws {
    try await PhoneNetwork.test { phone, route in
      let queue = patientQueue(phone, route)
      let connection = try await queue.run(Call.get("/"))
      let read = queue.submit(Call.get("/held/read"))
      try await phone.waitForRequests(2)
      try await phone.run("ip route add 198.51.100.0/24 via 10.9.0.1")
      // Twice as long as a silent connection takes to be found.
      try await Task.sleep(for: .seconds(5))
      try phone.releaseReplies()
      #expect(try await read.output() == connection)
      #expect(phone.requests == ["GET /", "GET /held/read"])
    }
  }

  @Test func anIdleAppSendsNothingAndItsConnectionIsStillUsedForAWrite() async throws {
    try await PhoneNetwork.test(over: [.http2]) { phone, route in
      func sentSegments() async throws -> Substring? {
        try await Child.output(of: ["ss", "-Htni"]).split(separator: " ").first { $0.hasPrefix("segs_out:") }
      }
      let queue = patientQueue(phone, route)
      let read = queue.submit(Call.get("/held/read"))
      try await eventually { try await Child.output(of: ["ss", "-Htno"]).contains("keepalive") }
      try phone.releaseReplies()
      let connection = try await read.output()
      // The last acknowledgement may be delayed.
      try await Task.sleep(for: .milliseconds(500))
      let before = try #require(try await sentSegments())
      try await Task.sleep(for: .seconds(3))
      #expect(try await sentSegments() == before)
      #expect(try await queue.submit(Call.post("/pay", json: 1)).output() == connection)
      #expect(try await !Child.output(of: ["ss", "-Htno"]).contains("keepalive"))
    }
  }

  @Test func silenceRestartsAReadAndLeavesAWriteToFinish() async throws {
    try await PhoneNetwork.test { phone, route in
      let queue = patientQueue(phone, route)
      let read = queue.submit(Call.get("/held/read"))
      let payment = queue.submit(Call.post("/held/pay", json: 1))
      try await phone.waitForRequests(2)
      try await phone.forgetConnections()
      try await eventually { phone.requests.count == 3 }
      try await queue.submit(Call.post("/later", json: 1)).output()
      try await phone.stopDropping()
      try phone.releaseReplies()
      #expect(try await payment.output() != read.output())
      #expect(read.attempts == 1)
      #expect(phone.requests.sorted() == ["GET /held/read", "GET /held/read", "POST /held/pay", "POST /later"])
    }
  }

  @Test func aWriteIsNotPutOnAnIdleConnectionThatWasForgotten() async throws {
    try await PhoneNetwork.test { phone, route in
      let queue = patientQueue(phone, route)
      let forgotten = try await queue.run(Call.get("/"))
      try await phone.forgetConnections()
      // Until then, its last reply vouches for it.
      try await Task.sleep(for: .milliseconds(2100))
      #expect(try await queue.submit(Call.post("/pay", json: 1)).output() != forgotten)
      #expect(phone.requests == ["GET /", "POST /pay"])
    }
  }

  @Test func aWriteWaitsUnsentWhileOfflineAlthoughAConnectionIsPooled() async throws {
    try await PhoneNetwork.test { phone, route in
      let queue = patientQueue(phone, route)
      try await queue.run(Call.get("/"))
      try await phone.disconnect()
      let hasty = queue.submit(Call.post("/hasty", json: 1).with { $0.deadline = .milliseconds(500) })
      let payment = queue.submit(Call.post("/pay", json: 1))
      #expect(try await hasty.failure().delivery == .notSent)
      try await phone.connect()
      try await payment.output()
      #expect(phone.requests == ["GET /", "POST /pay"])
    }
  }

  @Test func aReplayThatWasStillConnectingWhenTheDeviceSleptPastItsKeyDoesNotLeave() async throws {
    try await PhoneNetwork.test(over: [.http2]) { phone, route in
      let clock = ManualClock()
      let queue = phone.makeQueue(route) { $0.recovery = RecoveryCenter { $0.clock = clock } }
      let payment = queue.submit(Call.post("/held/pay", json: 1).with { $0.idempotency = Idempotency() })
      try await phone.waitForRequests(1)
      try await phone.drop()
      try await phone.changeAddress()
      try await eventually { try await !Child.output(of: ["ss", "-Htn", "state", "syn-sent"]).isEmpty }
      clock.suspend(for: .seconds(2 * 24 * 3600))
      try phone.releaseReplies()
      try await phone.stopDropping()
      #expect(try await payment.failure().isWriteInDoubt)
      #expect(phone.requests == ["POST /held/pay"])
    }
  }

  @Test func aWriteOutlivesALinkThatDropsForSixSeconds() async throws {
    try await PhoneNetwork.test(over: [.http2]) { phone, _ in
      let queues = PhoneNetwork.Route.secure.map { patientQueue(phone, $0) }
      let payments = queues.map { $0.submit(Call.post("/held/pay", json: 1)) }
      try await phone.waitForRequests(2)
      try await phone.disconnect()
      try phone.releaseReplies()
      try await Task.sleep(for: .seconds(6))
      try await phone.connect()
      for payment in payments { try await payment.output() }
      #expect(phone.requests.count == 2)
    }
  }

  @Test func aWriteThatIsCancelledOrTimesOutInATunnelNeverArrives() async throws {
    try await PhoneNetwork.test { phone, route in
      for (round, isCancelled) in [true, false].enumerated() {
        let queue = patientQueue(phone, route)
        // Over HTTP/2 the write shares this read's connection.
        let read = queue.submit(Call.get("/held/read"))
        try await phone.waitForRequests(2 * round + 1)
        try await queue.run(Call.get("/"))
        // Small packets pass, so that the write is not held back as a precaution.
        try await phone.drop(fromPhone: "ip length gt 900", toPhone: nil)
        let call = Call.post("/pay", body: .data(Data(count: 1000)))
        let payment = queue.submit(call.with { $0.timeout = isCancelled ? nil : .seconds(1) })
        try await eventually { try await phone.unacknowledgedBytes > 1000 || payment.isFinished }
        read.cancel()
        if isCancelled { payment.cancel() }
        #expect(try await payment.failure().isWriteInDoubt)
        #expect(try await phone.unacknowledgedBytes < 1000)
        try await phone.stopDropping()
      }
      try await Task.sleep(for: .seconds(2))
      #expect(!phone.requests.contains("POST /pay"))
    }
  }

  @Test func aCancelledWriteIsTakenOutOfAConnectionThatAReadStillUses() async throws {
    try await PhoneNetwork.test(over: [.http2]) { phone, route in
      let queue = patientQueue(phone, route)
      let read = queue.submit(Call.get("/held/read"))
      try await phone.waitForRequests(1)
      try await phone.forgetConnections(packetsOver: 900)
      let payment = queue.submit(Call.post("/pay", body: .data(Data(count: 1000))))
      try await eventually { try await phone.unacknowledgedBytes > 1000 }
      payment.cancel()
      #expect(try await payment.failure().isWriteInDoubt)
      try await phone.waitForRequests(2)
      try await phone.stopDropping()
      try phone.releaseReplies()
      try await read.output()
      #expect(phone.requests == ["GET /held/read", "GET /held/read"])
    }
  }

  @Test func cancellingWritesOnAHealthyConnectionSparesTheOthersOnIt() async throws {
    try await PhoneNetwork.test(over: [.http2]) { phone, route in
      let queue = patientQueue(phone, route)
      let payment = queue.submit(Call.post("/held/pay", json: 1))
      try await phone.waitForRequests(1)
      for round in 0..<30 {
        let other = queue.submit(Call.post("/held/other", json: 1))
        try await Task.sleep(for: .microseconds(200 * round))
        other.cancel()
        _ = await other.result
      }
      try phone.releaseReplies()
      try await payment.output()
    }
  }

  @Test func uploadProgressIsWhatHasArrivedAndASlowLinkIsNoStall() async throws {
    try await PhoneNetwork.test { phone, route in
      try await phone.slowUplink(toKilobytesPerSecond: 50)
      let queue = phone.makeQueue(route) { $0.timeout = .seconds(2) }
      let upload = queue.submit(Call.post("/photo", body: .data(Data(count: 200_000))))
      var steps: [Int] = []
      for await progress in upload.progress { steps.append(progress.completedBytes) }
      try await upload.output()
      #expect(upload.attempts == 1)
      // libcurl reads the whole body in one or two steps.
      #expect(Set(steps.map { $0 / 20_000 }).count >= 6)
      #expect(steps == steps.sorted())
    }
  }
}
#endif
