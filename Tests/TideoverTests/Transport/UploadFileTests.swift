import Foundation
import TestSupport
import Testing
import TideoverSupport
import TideoverTesting

@testable import Tideover

@Suite(.timeLimit(.minutes(2)))
struct UploadFileTests {
  /// Runs a function in place of URLSession.
  private struct FakeTransport: Transport {
    let run: @Sendable (TransportContext) async throws -> HTTPResponse

    func send(_ context: TransportContext) async throws -> HTTPResponse { try await run(context) }
  }

  private final class RecordingSupervisor: RequestSupervisor {
    let calls: Locked<[String]> = Locked([])

    func moved(bytes: Int) {}
    func confirmDeparture() { calls.append("confirm") }
    func stopTimeout() { calls.append("stop") }
    func restartTimeout() { calls.append("restart") }
  }

  private let folder: Folder
  private let context: TransportContext = TransportContext(request: HTTPRequest(.put, "https://api.example/"))

  init() throws { folder = try Folder() }

  private func form(_ text: String = "content") throws -> HTTPBody {
    var form = MultipartForm()
    try form.add("file", file: folder.write("part", text))
    return .multipart(form)
  }

  @Test func aPlainFileIsNeitherCopiedNorRemoved() async throws {
    try FileManager.default.createSymbolicLink(at: folder["link"], withDestinationURL: folder.write("a", "content"))
    let url = try await context.uploadFile(for: .file(folder["link"]))?.url
    #expect(url?.path == folder["a"].resolvingSymlinksInPath().path)
    #expect(folder.text("a") == "content")
  }

  @Test func aPlainFileThatHasChangedIsNotSent() async throws {
    let body = try HTTPBody.file(folder.write("a", "content"))
    try folder.write("a", "other content")
    let error = await #expect(throws: TransportError.self) { try await context.uploadFile(for: body) }
    #expect(error?.kind == .storage)
    #expect(error?.stage == .notSent)
  }

  @Test func aPlainFileThatChangesOnTheWayFailsTheRequest() async throws {
    let server = try LoopbackServer { _ in .respond(.ok) }
    let file = try folder.write("a", Data(count: 4 << 20))
    var context = TransportContext(request: HTTPRequest(.put, server.url.absoluteString, body: try .file(file)))
    context.onUpload = { _ in try? File(file.path, O_WRONLY | O_APPEND).write(Data([1])) }
    let error = await #expect(throws: TransportError.self) { try await URLSessionTransport().send(context) }
    #expect(error?.kind == .storage)
    #expect(error?.stage == .sent)
    withExtendedLifetime(server) {}
  }

  @Test func allAttemptsShareOneCopyWhichGoesWithTheCommand() async throws {
    let used = Locked<[URL]>([])
    let transport = FakeTransport { context in
      let body = try #require(context.request.body)
      used.append(try #require(try await context.uploadFile(for: body)).url)
      return .status(used.current.count < 3 ? 500 : 200)
    }
    let harness = Harness()
    var request = Fetch.put("/")
    request.http.body = try form()
    let handle = harness.makeQueue { $0.transport = transport }.submit(request)
    try await harness.advance { handle.isFinished }
    #expect(used.current.count == 3)
    #expect(Set(used.current).count == 1)
    try await eventually { !FileManager.default.fileExists(atPath: used.current[0].path) }
  }

  @Test func anotherBodyGetsAnotherCopyOutsideTheTimeout() async throws {
    let cache = UploadFileCache()
    let supervisor = RecordingSupervisor()
    _ = try await cache.file(for: form("first"), supervisor: nil)
    let second = try await cache.file(for: form("second"), supervisor: supervisor)
    #expect(try String(contentsOf: second.url, encoding: .utf8).contains("second"))
    #expect(supervisor.calls.current == ["stop", "confirm", "restart"])
  }

  @Test func aStoppedTimeoutStartsAfresh() async throws {
    let copying = Gate()
    let transport = FakeTransport { context in
      context.supervisor?.stopTimeout()
      try await copying.wait()
      context.supervisor?.restartTimeout()
      return try await ScriptedTransport.stall()
    }
    let harness = Harness()
    let handle = harness.makeQueue { $0.transport = transport }.submit(Fetch.post("/"))
    await harness.advance(by: .seconds(100))
    copying.open()
    await harness.advance(by: .seconds(19))
    #expect(!handle.isFinished)
    await harness.advance(by: .seconds(5))
    #expect(try await handle.failure().kind == .timeout)
  }

  @Test func cancellingEndsTheCopyUnsent() async throws {
    let body = try form()
    let task = Task { [context] in
      withUnsafeCurrentTask { $0?.cancel() }
      return try await context.uploadFile(for: body)
    }
    let error = await #expect(throws: TransportError.self) { try await task.value }
    #expect(error?.kind == .cancelled)
    #expect(error?.stage == .notSent)
  }
}
