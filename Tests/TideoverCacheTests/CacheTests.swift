import Foundation
import TestSupport
import Testing
import Tideover
import TideoverCache
import TideoverSupport
import TideoverTesting

@Suite(.timeLimit(.minutes(2)))
struct CacheTests {
  private let folder: Folder
  private let harness: Harness = Harness()
  private let cache: HTTPCache
  private let queue: CommandQueue
  private let feed: Request<Int> = .get("/feed")

  init() throws {
    folder = try Folder()
    cache = HTTPCache(folder: folder.url)
    queue = harness.makeQueue { [cache] in $0.cache = cache }
  }

  /// Each reply is the number of the request that it answers.
  private func serve(_ headers: HTTPHeaders) {
    harness.transport.script { [transport = harness.transport] _ in
      .json("\(transport.requests.count)", headers: headers)
    }
  }

  /// Moves the clock in steps until the command is done.
  private func finish<C: Command>(_ command: C) async throws -> CommandHandle<C.Output> {
    let handle = queue.submit(command)
    try await harness.advance(inStepsOf: .milliseconds(250)) { handle.isFinished }
    return handle
  }

  // The manual clock starts at Fri, 15 Jan 2027 08:00:00 GMT.
  @Test(
    arguments: [
      (["Cache-Control": "max-age=60"], 60), (["Cache-Control": "Private, MAX-AGE=\"60\", s-maxage=999"], 60),
      (["Cache-Control": "max-age=60", "Age": "20"], 40), (["Cache-Control": "max-age=60, max-age=10"], 10),
      (["Cache-Control": "max-age=60", "Date": "Fri, 15 Jan 2027 07:59:30 GMT"], 30),
      (["Expires": "Fri, 15 Jan 2027 09:01:00 GMT", "Date": "Fri, 15 Jan 2027 09:00:00 GMT"], 60),
      (["Cache-Control": "max-age=5", "Expires": "Fri, 15 Jan 2027 09:00:00 GMT"], 5),
      (["Last-Modified": "Fri, 15 Jan 2027 07:50:00 GMT"], 60),
      (["Cache-Control": "x=\"no-store, y\", max-age=60"], 60),
      ([:], 0), (["Expires": "0"], 0), (["Cache-Control": "max-age=-5"], 0),
      (["Cache-Control": "no-cache, max-age=60"], 0),
      (["Cache-Control": "no-store, max-age=60"], 0), (["Cache-Control": "max-age=60", "Vary": "*"], 0),
    ] as [(HTTPHeaders, Int)])
  func aReplyIsFreshForAsLongAsItsHeadersSay(headers: HTTPHeaders, seconds: Int) async throws {
    serve(headers)
    try await queue.run(feed)
    if seconds > 0 {
      harness.clock.advance(by: .seconds(seconds - 1))
      let cached = try await queue.run(feed.withAge())
      #expect(cached.value == 1)
      #expect(!cached.isStale)
      #expect(cached.age ?? .zero >= .seconds(seconds - 1))
      harness.clock.advance(by: .seconds(1))
    }
    #expect(try await queue.run(feed) == 2)
  }

  @Test(arguments: [
    ("no-cache", 2), ("max-age=5", 2), ("min-fresh=55", 2), ("no-store", 2), ("max-age=20", 1), ("only-if-cached", 1),
  ])
  func requestDirectivesCount(directive: String, expected: Int) async throws {
    serve(["Cache-Control": "max-age=60"])
    try await queue.run(feed)
    harness.clock.advance(by: .seconds(10))
    #expect(try await queue.run(feed.header("Cache-Control", directive)) == expected)
  }

  @Test func aNotModifiedRenewsTheStoredReplyAndAForeignOneDoesNot() async throws {
    serve(["ETag": "\"a\"", "Cache-Control": "max-age=0", "X-Note": "old"])
    try await queue.run(feed)
    harness.transport.script { _ in .status(304, ["ETag": "W/\"a\"", "Cache-Control": "max-age=60", "X-Note": "new"]) }
    let renewed = try await queue.run(Request<HTTPResponse>.get("/feed"))
    #expect(renewed.status == 200)
    #expect(renewed.text == "1")
    #expect(renewed.headers["X-Note"] == "new")
    #expect(
      try await queue.run(feed) == 1
        && harness.transport.requests.map { $0.headers["If-None-Match"] } == [nil, "\"a\""])
    harness.clock.advance(by: .seconds(60))
    harness.transport.script { $0.headers["If-None-Match"] == nil ? .json("9") : .status(304, ["ETag": "\"b\""]) }
    #expect(try await queue.run(feed) == 9)
  }

  @Test func variantsAreKeptApart() async throws {
    serve(["Cache-Control": "max-age=60", "Vary": "accept-language"])
    var values: [Int] = []
    for language in ["en", "fr", nil, "en", "fr", nil] {
      values.append(try await queue.run(feed.header("Accept-Language", language)))
    }
    #expect(values == [1, 2, 3, 1, 2, 3])
  }

  @Test(arguments: [("/feed", 200, true), ("/other", 201, true), ("/feed", 500, true), ("/feed", 403, false)])
  func aWriteThatMayHaveLandedInvalidates(path: String, status: Int, invalidates: Bool) async throws {
    serve(["Cache-Control": "max-age=60"])
    try await queue.run(feed)
    harness.transport.script { $0.method == .post ? .status(status, ["Location": "/feed"]) : .json("9") }
    _ = await queue.submit(Fetch.post(path)).result
    #expect(try await queue.run(feed) == (invalidates ? 9 : 1))
  }

  @Test func aReadThatAWriteOvertakesIsNeitherStoredNorShared() async throws {
    let gate = Gate()
    let count = Locked(0)
    harness.transport.script { _ in
      let number = count.increment()
      if number == 1 { try await gate.wait() }
      return .json("\(number)", headers: ["Cache-Control": "max-age=60"])
    }
    let early = queue.submit(feed)
    try await eventually { count.current == 1 }
    try await queue.run(Fetch.put("/feed"))
    #expect(try await queue.run(feed) == 3)
    gate.open()
    #expect(try await [early.value, queue.run(feed)] == [1, 3])
  }

  @Test func accountsNeverSeeEachOthersRepliesAndNoSecretIsStored() async throws {
    serve(["Cache-Control": "max-age=60", "Set-Cookie": "s=topsecret"])
    let auth = Authenticator(for: Harness.baseURL)
    let queue = harness.makeQueue {
      $0.cache = cache
      $0.authenticator = auth
    }
    let feed = Request<Int>.get("/feed?key=topsecret")
    var values: [Int] = []
    for (account, token) in [("A", "1"), ("B", "2"), ("A", "3"), ("", "topsecret"), ("", "5")] {
      try await auth.signIn(.bearer(token, account: account))
      values.append(try await queue.run(feed))
    }
    for header in ["topsecret", "other", "topsecret"] {
      values.append(try await queue.run(feed.header("Authorization", header)))
    }
    #expect(values == [1, 2, 1, 3, 4, 5, 6, 5])
    try await auth.signOut()
    #expect(try await queue.submit(feed.withAge(.cacheOnly)).failure().kind == .notCached)
    #expect(!folder.names.contains { folder.text($0).contains("topsecret") })
  }

  @Test(
    arguments: [
      .failure(.offline), .failure(.lostReply), .success(.status(503)), .success(.json("<html>Hotel Wi-Fi</html>")),
    ] as [Result<HTTPResponse, TransportError>])
  func aStaleReplyCoversAFailureWithoutAPrompt(trouble: Result<HTTPResponse, TransportError>) async throws {
    serve(["Cache-Control": "max-age=1"])
    try await queue.run(feed)
    harness.clock.advance(by: .seconds(100))
    harness.transport.script { _ in try trouble.get() }
    let prompts = [harness.prompt(for: .offline), harness.prompt(for: .server)]
    for _ in 0..<8 {
      let cached = try await finish(feed.withAge(.staleOnFailure)).output()
      #expect(cached.value == 1)
      #expect(cached.isStale)
      #expect(cached.age ?? .zero >= .seconds(100))
    }
    #expect(prompts.allSatisfy { $0.incidents.isEmpty })
    harness.transport.script { _ in .json("9") }
    harness.clock.advance(by: .seconds(4))
    #expect(try await finish(feed.withAge(.staleOnFailure)).output().value == 9)
  }

  @Test(arguments: [
    ("max-age=1, stale-if-error=500", CachePolicy.followProtocol, 500, true),
    ("max-age=1, stale-if-error=5", .followProtocol, 500, false),
    ("max-age=1", .followProtocol, 500, false), ("max-age=1, must-revalidate", .staleOnFailure, 500, false),
    ("max-age=1", .staleOnFailure, 403, false), ("max-age=1, stale-if-error=500", .reload, 500, false),
  ])
  func staleRepliesAreServedOnlyWhereAllowed(control: String, policy: CachePolicy, status: Int, isServed: Bool)
    async throws
  {
    serve(["Cache-Control": control])
    try await queue.run(feed)
    harness.clock.advance(by: .seconds(100))
    harness.transport.script { _ in .status(status) }
    let result = try await finish(feed.withAge(policy)).result
    #expect((try? result.get().value) == (isServed ? 1 : nil))
  }

  @Test func staleWhileRevalidateAnswersAtOnceAndRefreshesBehind() async throws {
    serve(["Cache-Control": "max-age=10, stale-while-revalidate=60"])
    try await queue.run(feed)
    harness.clock.advance(by: .seconds(20))
    let cached = try await queue.run(feed.withAge())
    #expect(cached.value == 1)
    #expect(cached.isStale)
    try await eventually { try await queue.run(feed.withAge(.cacheOnly)).value == 2 }
  }

  @Test func policiesReloadReadOnlyAndShowBoth() async throws {
    func both() async throws -> [Int] { try await queue.cachedThenFresh(feed).reduce(into: []) { $0.append($1.value) } }
    serve(["Cache-Control": "max-age=60", "ETag": "\"a\""])
    #expect(try await queue.submit(feed.withAge(.cacheOnly)).failure().kind == .notCached && harness.paths.isEmpty)
    #expect(try await [both(), both()] == [[1], [1]])
    #expect(
      try await queue.run(feed.withAge(.reload)).value == 2
        && harness.transport.requests[1].headers["If-None-Match"] == nil)
    harness.clock.advance(by: .seconds(60))
    #expect(try await both() == [2, 3])
    #expect(try await harness.makeQueue().submit(feed.withAge(.cacheOnly)).failure().kind == .invalidRequest)
  }

  @Test func identicalReadsShareOneRequestAndOutliveItsSender() async throws {
    let gate = Gate()
    harness.transport.script { _ in
      try await gate.wait()
      return .json("7", headers: ["Cache-Control": "no-store"])
    }
    let first = queue.submit(feed)
    try await eventually { harness.paths.count == 1 }
    let others = (0..<50).map { _ in queue.submit(feed) }
    await harness.settle()
    #expect(harness.paths.count == 1)
    first.cancel()
    try await eventually { harness.paths.count == 2 }
    gate.open()
    for handle in others { #expect(try await handle.output() == 7) }
    #expect(harness.paths.count == 2)
  }

  @Test func theLeastRecentlyUsedGoFirstAndTheSizeIsBounded() async throws {
    harness.transport.script { _ in
      HTTPResponse(status: 200, headers: ["Cache-Control": "max-age=999"], body: Data(count: 10_000))
    }
    let cache = HTTPCache(folder: folder["small"]) { $0.maxBytes = 50_000 }
    let queue = harness.makeQueue { $0.cache = cache }
    for index in 0..<30 {
      for path in ["/kept", "/\(index)"] { try await queue.run(Fetch.get(path)) }
      harness.clock.advance(by: .seconds(1))
    }
    #expect(await (30_000...50_000).contains(cache.storedBytes) && harness.paths.count == 31)
    await cache.removeAll()
    #expect(await cache.storedBytes == 0)
  }

  @Test(arguments: ["garbage", "cut", "body", "newer"])
  func aDamagedCacheIsAMiss(damage: String) async throws {
    harness.transport.script { _ in .json("111111111", headers: ["Cache-Control": "max-age=60"]) }
    try await harness.makeQueue { $0.cache = HTTPCache(folder: folder["first"]) }.run(feed)
    try await eventually { !FileManager.default.fileExists(atPath: folder["first/tideover-cache.sqlite-wal"].path) }
    var bytes = try Data(contentsOf: folder["first/tideover-cache.sqlite"])
    switch damage {
    case "garbage": bytes = Data(repeating: 7, count: 9000)
    case "cut": bytes = bytes.prefix(5000)
    case "body": bytes[try #require(bytes.range(of: Data("111111111".utf8))).lowerBound] = 0x32
    default: bytes[63] += 1
    }
    try folder.write("tideover-cache.sqlite", bytes)
    harness.transport.script { _ in .json("9", headers: ["Cache-Control": "max-age=60"]) }
    #expect(try await [queue.run(feed), queue.run(feed)] == [9, 9])
    #expect(harness.paths.count == (damage == "newer" ? 3 : 2))
  }

  /// The fixture must never be regenerated.
  @Test func aVersionOneCacheOpens() async throws {
    let name = "tideover-cache.sqlite"
    try FileManager.default.copyItem(
      at: Folder.project.appendingPathComponent("Tests/Fixtures/cache-v1/" + name), to: folder[name])
    #expect(try await queue.run(feed.header("Accept-Language", "fr")) == 41 && harness.paths.isEmpty)
  }

  #if os(Linux)
  @Test(.needs("nginx")) func nginxConfirmsAnUnchangedFileAndSendsAChangedOne() async throws {
    let server = try await ExternalServer.nginx(site: "add_header Cache-Control no-cache; access_log seen brief;")
    let queue = CommandQueue(baseURL: server.url()) { $0.cache = cache }
    for text in ["one", nil, "three"] {
      if let text { try server.folder.write("www/feed", text) }
      #expect(try await queue.run(Request<String>.get("/feed")) == text ?? "one")
    }
    try await eventually {
      server.folder.text("seen").split(separator: "\n").map { $0.suffix(3) } == ["200", "304", "200"]
    }
  }
  #endif

  #if os(Linux)
  @Test(.needsNamespaces) func aStaleReadDoesNotWaitToConnectWhileTheMonitorSaysOffline() async throws {
    try await PhoneNetwork.test(over: [.http2]) { phone, route in
      let queue = phone.makeQueue(route) { configuration in
        configuration.cache = cache
        configuration.timeout = .seconds(3600)
      }
      try await queue.run(Request<String>.get("/feed"))
      // The server is still routable, as after a lost carrier, so connecting does not fail by itself.
      try await phone.drop()
      try await phone.run("ip route delete default")
      try await eventually { !SystemConnectivity.shared.status.isOnline }
      #expect(try await queue.submit(Request<String>.get("/feed").withAge(.staleOnFailure)).output().isStale)
    }
  }

  @Test(.needsNamespaces) func aStaleReadDoesNotWaitOnAConnectionWhoseLinkIsDown() async throws {
    try await PhoneNetwork.test { phone, route in
      let queue = phone.makeQueue(route) { $0.cache = cache }
      let stored = try await queue.run(Request<String>.get("/feed"))
      try await phone.disconnect()
      let events = queue.events
      let stale = try await queue.run(Request<String>.get("/feed").withAge(.staleOnFailure))
      #expect(stale.isStale)
      #expect(stale.value == stored)
      let first = await events.first { $0.kind == .attemptEnded }
      #expect((first?.error as? CommandFailure)?.delivery == .notSent)
    }
  }
  #endif
}
