import Foundation
import TestSupport
import Testing
import TideoverSupport
import TideoverTesting

@testable import Tideover

func noise(_ count: Int, seed: UInt64 = 1) -> Data {
  var random = SeededRandom(seed: seed)
  return (0..<count / 8).map { _ in random.next() }.withUnsafeBytes { Data($0) }
}

@Suite(.timeLimit(.minutes(2)))
struct DownloadTests {
  private static let old: Data = noise(400_000)
  private static let new: Data = noise(400_000, seed: 2)

  private let folder: Folder

  init() throws { folder = try Folder() }

  private static func reply(_ data: Data, from start: Int? = nil, to end: Int? = nil, tag: String? = "\"1\"")
    -> HTTPResponse
  {
    var response = HTTPResponse(
      status: start == nil ? 200 : 206, body: data[(start ?? 0)..<min(end ?? .max, data.count)])
    response.headers["ETag"] = tag
    response.headers["Content-Range"] = start.map { "bytes \($0)-\($0 + response.body.count - 1)/\(data.count)" }
    return response
  }

  private static func start(of request: HTTPRequest) -> Int? {
    request.headers["Range"].flatMap { Int($0.filter(\.isNumber)) }
  }

  private func download(from server: LoopbackServer, _ kind: TransportKind? = nil) -> CommandHandle<Download.Output> {
    CommandQueue(baseURL: server.url) { $0.transport = kind?.make() }.submit(Download("/file", to: folder["file"]))
  }

  @Test(arguments: TransportKind.allCases)
  func anyNumberOfCutsIsSurvivedWhileItMakesProgress(kind: TransportKind) async throws {
    let server = try LoopbackServer { .cut(Self.reply(Self.old, from: Self.start(of: $0)), after: 30_000) }
    let handle = download(from: server, kind)
    var last: TransferProgress?
    for await progress in handle.progress { last = progress }
    #expect(try await Data(contentsOf: handle.value.file) == Self.old && folder.names == ["file"])
    #expect(last?.completedBytes == 400_000)
    #expect(last?.fraction == 1)
    #expect(server.requests.count >= 14)
    #expect(server.requests.last?.headers["If-Range"] == "\"1\"")
  }

  enum Habit: CaseIterable {
    case ignoresRange
    case ignoresIfRange
    case ignoresIfRangeAndHidesItsTag
    case startsEarlier
    case startsLater
    case sendsSmallParts
    case refusesTheRange
    case changesSizeUnderTheSameTag
    case sendsAPartAsA200
    case omitsContentRange
    case sendsMoreThanItSays
  }

  @Test(arguments: TransportKind.allCases, Habit.allCases)
  func whateverTheServerDoesWithRangesTheFileIsOneVersion(kind: TransportKind, habit: Habit) async throws {
    let keepsOld = [.startsEarlier, .sendsSmallParts].contains(habit)
    let current = keepsOld ? Self.old : habit == .changesSizeUnderTheSameTag ? Self.new + [1] : Self.new
    let count = Locked(0)
    let server = try LoopbackServer { request in
      guard count.increment() > 1 else { return .cut(Self.reply(Self.old), after: 100_000) }
      guard let start = Self.start(of: request) else { return .respond(Self.reply(current, tag: "\"2\"")) }
      var response = Self.reply(current, from: start)
      switch habit {
      case .ignoresRange: response = Self.reply(current, tag: "\"2\"")
      case .ignoresIfRange: response.headers["ETag"] = "\"2\""
      case .ignoresIfRangeAndHidesItsTag: response.headers["ETag"] = nil
      case .startsEarlier: response = Self.reply(current, from: start / 2)
      case .startsLater: response = Self.reply(current, from: start + 10)
      case .sendsSmallParts: response = Self.reply(current, from: start, to: start + 7000)
      case .refusesTheRange: response = .status(416)
      case .changesSizeUnderTheSameTag: break
      case .sendsAPartAsA200: (response.status, response.headers["Content-Range"]) = (200, nil)
      case .omitsContentRange: response.headers["Content-Range"] = nil
      case .sendsMoreThanItSays: response.body = current
      }
      return .respond(response)
    }
    #expect(try await Data(contentsOf: download(from: server, kind).value.file) == current && folder.names == ["file"])
    #expect(server.requests.count > 1)
  }

  @Test(arguments: [nil, "W/\"1\""])
  func withNoStrongValidatorItStartsOverAndGivesUpCleanly(tag: String?) async throws {
    try folder.write("file", "precious")
    let server = try LoopbackServer { _ in .cut(Self.reply(Self.old, tag: tag), after: 1000) }
    #expect(try await download(from: server).failure().kind == .damagedReply)
    #expect(server.requests.allSatisfy { $0.headers["Range"] == nil })
    #expect(folder.names == ["file"])
    #expect(folder.text("file") == "precious")
  }

  @Test(arguments: TransportKind.allCases)
  func aCancelledDownloadIsPickedUpAgain(kind: TransportKind) async throws {
    let head = Data("HTTP/1.1 200 OK\r\nETag: \"1\"\r\nContent-Length: 400000\r\n\r\n".utf8)
    let server = try LoopbackServer { request in
      Self.start(of: request).map { .respond(Self.reply(Self.old, from: $0)) }
        ?? .pieces([head + Self.old.prefix(50_000)], pause: .seconds(60))
    }
    let first = download(from: server, kind)
    for await progress in first.progress where progress.completedBytes == 50_000 { first.cancel() }
    await #expect(throws: CancellationError.self) { try await first.value }
    #expect(!folder.names.contains("file"))
    #expect(try await Data(contentsOf: download(from: server, kind).value.file) == Self.old)
    #expect(server.requests.map(Self.start) == [nil, 50_000])
  }

  /// These names and this text are what version 1 leaves on disk.
  @Test func aVersionOnePartialFileResumes() async throws {
    try folder.write(".tideover-aad01178f02a6a23.part", "abc")
    try folder.write(
      ".tideover-aad01178f02a6a23.part.json",
      #"{"version":1,"source":"2cceabc339ebd16b","answeredBy":"82be9fa37702e549","entityTag":"\"1\"","size":6}"#)
    let harness = Harness { Self.reply(Data("...def".utf8), from: Self.start(of: $0)) }
    try await harness.makeQueue().run(Download("/file", to: folder["file"]))
    #expect(folder.text("file") == "abcdef")
    #expect(folder.names == ["file"])
  }

  @Test func aSteadyDownloadOutlastsItsTimeoutAndAStalledOneDoesNot() async throws {
    struct Trickle: Transport {
      let clock: ManualClock

      func send(_ context: TransportContext) async throws -> HTTPResponse {
        _ = try context.sink?.begin(.ok)
        for pause in Array(repeating: 19, count: 10) + [23] {
          try Task.checkCancellation()
          try Data([1]).withUnsafeBytes { try context.sink?.write($0) }
          clock.advance(by: .seconds(pause))
        }
        try await eventually {
          // The submitting thread may set its alarm only now, when it is overdue.
          clock.advance(by: .zero)
          return Task.isCancelled
        }
        throw CancellationError()
      }
    }
    let harness = Harness()
    var download = Download("/", to: folder["file"])
    download.options.isRepeatable = false
    let failure = try await harness.makeQueue { $0.transport = Trickle(clock: harness.clock) }.submit(download)
      .failure()
    #expect(failure.kind == .timeout)
    #expect(harness.clock.now == .seconds(213))
  }

  @Test func anErrorPageOrAFailedCheckLeavesTheOldFile() async throws {
    try folder.write("file", "precious")
    let queue = Harness(replies: .success(.json(#"{"message":"Gone"}"#, status: 404)), .success(.json("<html>")))
      .makeQueue()
    var download = Download("/", to: folder["file"])
    download.validate = { _ in throw TestFailure("not a map") }
    #expect(try await queue.submit(download).failure().message == "Gone")
    #expect(try await queue.submit(download).failure().layer == .payload)
    #expect(folder.names == ["file"])
    #expect(folder.text("file") == "precious")
  }

  @Test(arguments: ["missing/file", ".", "/dev/null"])
  func anUnwritablePathFailsBeforeAnythingIsSent(path: String) async throws {
    let harness = Harness()
    let file = path.hasPrefix("/") ? URL(fileURLWithPath: path) : folder[path]
    #expect(
      try await harness.makeQueue().submit(Download("/", to: file)).failure().kind == .storage && harness.paths.isEmpty)
  }

  @Test(arguments: [
    (#"attachment; filename="a; \"b\".txt""#, #"a; "b".txt"#), ("attachment; filename=../../etc/passwd", "passwd"),
    (#"attachment; filename="..\\..\\x.exe""#, "x.exe"), ("attachment; filename=..", "report.pdf"), ("", "report.pdf"),
    ("attachment; filename=x; filename*=UTF-8''..%2F%CC%81re%C3%A7u%00.txt", "\u{301}reçu.txt"),
    ("inline; filename=.bashrc", "bashrc"),
    ("attachment; filename=" + String(repeating: "é", count: 500) + ".txt", String(repeating: "é", count: 98) + ".txt"),
  ])
  func aSuggestedNameStaysInItsFolderAndReplacesNothing(disposition: String, name: String) async throws {
    let queue = Harness { _ in .json("1", headers: ["Content-Disposition": disposition]) }.makeQueue()
    #expect(try await queue.run(Download("/a/report.pdf?x=1", into: folder.url)).file == folder[name])
    try await queue.run(Download("/a/report.pdf?x=1", into: folder.url))
    #expect(folder.names.count == 2)
  }

  #if os(Linux)
  @Test(.needs("nginx"), arguments: ["", "ssl http2"], [false, true])
  func nginxResumesAnUnchangedFileAndResendsAChangedOne(listen: String, changes: Bool) async throws {
    let server = try await ExternalServer.nginx(listen: listen, site: "if ($http_range = '') { set $limit_rate 100k; }")
    try server.folder.write("www/file", Self.old)
    let queue = CommandQueue(baseURL: server.url(listen.isEmpty ? "http" : "https")) { configuration in
      configuration.transport = CurlTransport { $0.authorityFile = server.authority }
    }
    let first = queue.submit(Download("/file", to: folder["file"]))
    for await progress in first.progress where progress.completedBytes > 0 { first.cancel() }
    let expected = changes ? Self.new + [0] : Self.old
    if changes { try server.folder.write("www/file", expected) }
    let saved = try await queue.run(Download("/file", to: folder["file"]))
    #expect(try saved.response.status == (changes ? 200 : 206) && Data(contentsOf: saved.file) == expected)
    withExtendedLifetime(server) {}
  }
  #endif
}
