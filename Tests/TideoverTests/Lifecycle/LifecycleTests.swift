import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

/// What the core does about suspensions by itself, with no presenter.
@Suite(.timeLimit(.minutes(2)))
struct LifecycleTests {
  private let phone: FakePhone = FakePhone()
  private let gate: Gate = Gate()

  private func holdReplies() {
    phone.server.script { [gate] _ in
      try await gate.wait()
      return .ok
    }
  }

  @Test func aWriteInFlightKeepsTheAppAwakeUntilJustAfterItsResult() async throws {
    holdReplies()
    let app = phone.launch()
    let queue = app.makeQueue()
    queue.submit(Fetch.get("/feed"))
    await app.settle()
    #expect(!phone.isKeepingAppAwake)
    let write = queue.submit(Fetch.post("/pay"))
    await app.advance(by: .seconds(3))
    #expect(phone.isKeepingAppAwake)
    gate.open()
    try await write.output()
    await app.advance(by: .milliseconds(900))
    #expect(phone.isKeepingAppAwake)
    await app.advance(by: .milliseconds(200))
    #expect(!phone.isKeepingAppAwake)
  }

  @Test func timeThatHasRunOutIsGivenBackAndAskedForAgainOnReturn() async throws {
    holdReplies()
    phone.launch().makeQueue().submit(Fetch.post("/pay"))
    await phone.suspendApp()
    #expect(!phone.isKeepingAppAwake)
    await phone.resumeApp(after: .seconds(60))
    #expect(phone.isKeepingAppAwake)
  }

  @Test func onlyAReturnToTheForegroundProbes() async throws {
    phone.server.script { _ in throw TransportError.refused }
    let app = phone.launch()
    _ = app.prompt(for: .server)
    let read = app.makeQueue().submit(Fetch.get("/feed"))
    await app.advance(by: .seconds(300))
    await phone.suspendApp()
    phone.server.script { _ in .ok }
    let returns = Locked(0)
    let watch = app.recovery.changeLog.returns.observe { returns.increment() }
    await phone.resumeApp()
    #expect(read.isFinished && returns.current == 1)
    await phone.suspendApp()
    await phone.wakeApp()
    #expect(returns.current == 1)
    watch.cancel()
  }

  @Test func theActivityOutlastsItsWarningUntilEveryHolderHasLetGo() async throws {
    let app = phone.launch()
    let time = try #require(app.recovery.process?.time)
    let log = Locked<[String]>([])
    let holds = ["a", "b"].map { name in
      time.hold(onGrant: { log.append("+" + name) }, onEnding: { log.append("-" + name) })
    }
    await phone.suspendApp()
    #expect(Set(log.current) == ["+a", "+b", "-a", "-b"])
    let late = time.hold(onGrant: { log.append("+late") }, onEnding: {})
    holds[0].cancel()
    #expect(phone.isKeepingAppAwake)
    holds[1].cancel()
    #expect(!phone.isKeepingAppAwake && log.current.count == 4)
    await phone.wakeApp(after: .seconds(60))
    #expect(log.current.last == "+late")
    late.cancel()
  }

  /// An app that plays audio runs on, whatever the system says about activities.
  @Test(arguments: [false, true])
  func anAppThatRunsOnThroughRefusalsIsNotStalled(isSuspendedBetween: Bool) async throws {
    let app = phone.launch()
    await phone.suspendApp()
    let grants = Locked(0)
    let hold = app.recovery.process?.time.hold(onGrant: { grants.increment() }, onEnding: {})
    await app.advance(by: .seconds(3))
    #expect(grants.current == 0)
    for _ in 0..<10 {
      if isSuspendedBetween { await app.suspend(for: .seconds(60)) }
      await app.advance(by: .milliseconds(500))
    }
    #expect(grants.current == (isSuspendedBetween ? 0 : 1))
    hold?.cancel()
  }

  #if os(Linux)
  /// Sends half of a file, and the rest when the gate is open.
  private struct HalvingServer: Transport {
    let gate: Gate
    let file: Data
    let ranges: Locked<[String?]> = Locked([])

    func send(_ context: TransportContext) async throws -> HTTPResponse {
      let range = context.request.headers["Range"]
      ranges.append(range)
      let start = range.flatMap { Int($0.dropFirst("bytes=".count).dropLast()) } ?? 0
      var head = HTTPResponse(status: range == nil ? 200 : 206, headers: ["ETag": "\"1\""])
      head.headers["Content-Length"] = "\(file.count - start)"
      if range != nil { head.headers["Content-Range"] = "bytes \(start)-\(file.count - 1)/\(file.count)" }
      _ = try context.sink?.begin(head)
      let middle = max(start, file.count / 2)
      try file[start..<middle].withUnsafeBytes { try context.sink?.write($0) }
      try await gate.wait()
      try file[middle...].withUnsafeBytes { try context.sink?.write($0) }
      return head
    }
  }

  @Test func aDownloadHoldsNoLockAtASuspensionAndResumesAfterIt() async throws {
    let folder = try Folder()
    let server = HalvingServer(gate: gate, file: Data(randomCount: 1000))
    let app = phone.launch()
    let download = app.makeQueue { $0.transport = server }.submit(Download("/map", to: folder["map"]))
    await app.settle()
    #expect(folder.openFiles.count == 1 && phone.isKeepingAppAwake)
    await phone.suspendApp()
    #expect(folder.openFiles.isEmpty && !phone.isKeepingAppAwake)
    // Bytes that come before the suspension itself must not take the lock again.
    gate.open()
    await app.settle()
    #expect(folder.openFiles.isEmpty && server.ranges.current == [nil])
    await phone.resumeApp(after: .seconds(60))
    try await download.output()
    #expect(try Data(contentsOf: folder["map"]) == server.file)
    #expect(server.ranges.current == [nil, "bytes=500-"] && download.attempts == 1)
  }
  #endif
}
