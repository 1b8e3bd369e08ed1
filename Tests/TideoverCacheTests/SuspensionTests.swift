#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverCache
import TideoverTesting

/// The cache in an app that is suspended, on a device that is locked.
@Suite(.timeLimit(.minutes(2)))
struct SuspensionTests {
  private let folder: Folder
  private let phone: FakePhone = FakePhone { _ in .json("1", headers: ["Cache-Control": "max-age=86400"]) }
  private let app: Harness
  private let queue: CommandQueue

  init() async throws {
    folder = try Folder()
    app = phone.launch()
    queue = app.makeQueue { [folder] in $0.cache = HTTPCache(folder: folder.url) }
    try await queue.run(Fetch.get("/feed"))
  }

  @Test func noLockIsHeldOrTakenAtASuspension() async throws {
    #expect(!folder.openFiles.isEmpty)
    await phone.suspendApp()
    let read = queue.submit(Fetch.get("/feed"))
    queue.invalidate(["other"])
    await app.settle()
    #expect(folder.openFiles.isEmpty && !phone.isKeepingAppAwake && !read.isFinished)
    await phone.resumeApp()
    try await read.output()
    #expect(app.paths == ["/feed"])
    await app.advance(by: .seconds(5))
    #expect(folder.openFiles.isEmpty && !phone.isKeepingAppAwake)
  }

  @Test(arguments: [false, true])
  func aLockedCacheIsAMissAndIsKept(allowsOpening: Bool) async throws {
    await app.advance(by: .seconds(5))
    let protection = DataProtection(folder, allowsOpening: allowsOpening)
    try await queue.run(Fetch.get("/feed"))
    #expect(app.paths.count == 2)
    protection.unlock()
    try await queue.run(Fetch.get("/feed"))
    #expect(app.paths.count == 2)
  }

  @Test func aWriteWhileItIsLockedStillMakesRepliesStale() async throws {
    await app.advance(by: .seconds(5))
    let protection = DataProtection(folder)
    try await queue.run(Fetch.post("/feed"))
    protection.unlock()
    try await queue.run(Fetch.get("/feed"))
    try await queue.run(Fetch.get("/feed"))
    #expect(app.transport.requests.map(\.method) == [.get, .post, .get])
  }
}
#endif
