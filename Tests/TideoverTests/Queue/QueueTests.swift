import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct QueueTests {
  @Test func aThreadIsNotKeptByWorkThatOthersKeepAdding() async throws {
    let queue = Harness().makeQueue()
    queue.pause()
    let handles = queue.submit(1000) { .get("/\($0)") }
    // Each cancellation brings the next while the first caller is still carrying out actions.
    let caller = Locked<pthread_t?>(nil)
    let doneByCaller = Locked(0)
    for (handle, next) in zip(handles, handles.dropFirst()) {
      handle.promise.whenResolved { _ in
        if caller.current == pthread_self() { doneByCaller.increment() }
        next.cancel()
      }
    }
    try await onBlockingThread(DispatchQueue(label: "caller")) {
      caller.exchange(pthread_self())
      handles[0].cancel()
      caller.exchange(nil)
    }
    try await eventually { handles.allSatisfy(\.isFinished) }
    #expect((1..<100).contains(doneByCaller.current))
  }

  @Test func commandsStartByPriorityThenInOrder() async throws {
    let harness = Harness()
    let queue = harness.makeQueue { $0.maxConcurrentCommands = 1 }
    queue.pause()
    let priorities: [(String, Priority)] = [
      ("/a", .low), ("/b", .normal), ("/c", .high), ("/d", .normal), ("/e", .low),
    ]
    let handles = priorities.map { path, priority in queue.submit(Fetch.get(path).with { $0.priority = priority }) }
    handles[4].priority = .high
    await harness.settle()
    #expect(harness.paths.isEmpty)
    #expect(queue.isPaused)
    queue.resume()
    try await handles.allSucceed()
    #expect(harness.paths == ["/c", "/e", "/b", "/d", "/a"])
  }

  @Test func limitHoldsAndCanBeRaised() async throws {
    let gate = Gate()
    let harness = Harness { _ in
      try await gate.wait()
      return .ok
    }
    let queue = harness.makeQueue { $0.maxConcurrentCommands = 3 }
    let handles = queue.submit(10) { .get("/\($0)") }
    await harness.settle()
    #expect(harness.paths.count == 3)
    queue.maxConcurrentCommands = 5
    await harness.settle()
    #expect(harness.paths.count == 5)
    gate.open()
    try await handles.allSucceed()
  }

  @Test func dependantsWaitAndFailWithTheirPrerequisites() async throws {
    let gate = Gate()
    let harness = Harness { request in
      if request.path == "/first" { try await gate.wait() }
      return .status(request.path == "/bad" ? 404 : 200)
    }
    let queue = harness.makeQueue()
    let first = queue.submit(Request<Void>.get("/first"))
    let second = harness.makeQueue().submit(Fetch.get("/second"), after: [first])
    var last = queue.submit(Fetch.get("/bad"), after: [first, second])
    for _ in 0..<20_000 { last = queue.submit(Fetch.post("/never"), after: [last]) }
    await harness.settle()
    #expect(harness.paths == ["/first"])
    gate.open()
    let failure = try await last.failure()
    #expect(failure.kind == .prerequisite)
    #expect(failure.delivery == .notSent)
    #expect((failure.underlying as? CommandFailure)?.response?.status == 404)
    #expect(harness.paths == ["/first", "/second", "/bad"])
  }

  @Test(arguments: [TransportError.refused, .offline, nil])
  func cancellingWhileWaitingIsPromptAndSendsNothingMore(error: TransportError?) async throws {
    let harness = Harness(replies: error.map { .failure($0) } ?? .success(.status(429)))
    let handles = harness.makeQueue().submit(3) { .post("/\($0)") }
    await harness.advance(by: .seconds(3))
    handles[1].cancel()
    await #expect(throws: CancellationError.self) { try await handles[1].output() }
    let before = harness.paths.count
    harness.heal()
    await harness.advance(by: .seconds(4))
    try await [handles[0], handles[2]].allSucceed()
    #expect(harness.paths.dropFirst(before).sorted() == ["/0", "/2"])
  }

  @Test func cancellingAWriteInFlightThrowsAFailureAndAReadDoesNot() async throws {
    let harness = Harness { _ in try await ScriptedTransport.stall() }
    let queue = harness.makeQueue()
    let read = Task { try await queue.run(Fetch.get("/")) }
    let write = queue.submit(Fetch.post("/"))
    try await eventually { harness.paths.count == 2 }
    read.cancel()
    queue.cancelAll()
    await #expect(throws: CancellationError.self) { try await read.value }
    let failure = try await write.failure()
    #expect(failure.kind == .cancelled)
    #expect(failure.delivery == .unknown)
  }

  @Test func eachCommandCompletesOnceWhateverRaces() async throws {
    let harness = Harness()
    let queue = harness.makeQueue { $0.maxConcurrentCommands = 16 }
    let completions = queue.completions(of: Fetch.self)
    await withTaskGroup(of: Void.self) { group in
      for index in 0..<2000 {
        group.addTask {
          let handle = queue.submit(Fetch.post("/\(index)"))
          for _ in 0..<index % 7 { await Task.yield() }
          handle.cancel()
          if case .failure(is CancellationError) = await handle.result {
            #expect(!harness.transport.requests.contains { $0.url.hasSuffix("/\(index)") })
          }
        }
      }
    }
    let marker = queue.submit(Fetch.get("/"))
    var ids: [Int] = []
    for await completion in completions.prefix(while: { $0.id != marker.id }) { ids.append(completion.id) }
    #expect(ids.count == 2000)
    #expect(Set(ids).count == 2000)
    #expect(queue.activityCount == 0)
  }

  @Test func anAttemptTimesOutAfterTwentySeconds() async throws {
    let harness = Harness { _ in try await ScriptedTransport.stall() }
    let handle = harness.makeQueue().submit(Fetch.post("/"))
    await harness.advance(by: .milliseconds(19_900))
    #expect(!handle.isFinished)
    await harness.advance(by: .milliseconds(100))
    let failure = try await handle.failure()
    #expect(failure.kind == .timeout)
    #expect(failure.delivery == .unknown)
  }

  @Test func deadlineIncludesWaitingAndReportsTheLastRealFailure() async throws {
    let harness = Harness(replies: .failure(.refused))
    let queue = harness.makeQueue { $0.maxConcurrentCommands = 1 }
    let handles = queue.submit(5) { .post("/\($0)").with { $0.deadline = .seconds(5) } }
    let paused = harness.makeQueue()
    paused.pause()
    let unstarted = paused.submit(Fetch.post("https://other.example/").with { $0.deadline = .seconds(5) })
    await harness.advance(by: .seconds(5))
    #expect(
      try await handles.failures().allSatisfy { $0.kind == .refused && $0.isPastDeadline && $0.delivery == .notSent })
    #expect(try await unstarted.failure().kind == .deadline)
  }

  @Test func onlyExplicitCommandsCountAsActivity() async throws {
    let harness = Harness { _ in try await ScriptedTransport.stall() }
    let queue = harness.makeQueue()
    _ = queue.submit(5) { index in .get("/").with { $0.isExplicit = index < 2 } }
    await harness.settle()
    var counts = queue.activityCounts.makeAsyncIterator()
    #expect(await counts.next() == 2 && queue.activityCount == 2)
    queue.cancelAll()
    await harness.settle()
    #expect(await counts.next() == 0)
  }

  struct Ping: Command {
    typealias Output = Int

    func makeRequest(using coder: Coder) -> HTTPRequest { HTTPRequest(.get, "/ping?secret=1") }
  }

  @Test func completionsAreObservedByTypeAndByNotification() async throws {
    let center = NotificationCenter()
    let posted = Locked<[Int?]>([])
    let token = center.addObserver(forName: Ping.completionNotification, object: nil, queue: nil) { notification in
      posted.append(try? Completion<Ping>(notification)?.result.get())
    }
    defer { center.removeObserver(token) }
    let queue = Harness { _ in .json("7") }.makeQueue { $0.notificationCenter = center }
    var completions = queue.completions(of: Ping.self).makeAsyncIterator()
    try await queue.run(Fetch.get("/"))
    let handle = queue.submit(Ping())
    let completion = await completions.next()
    #expect(try completion?.id == handle.id && completion?.result.get() == 7)
    try await eventually { posted.current == [7] }
  }

  @Test func eventsTellEachStep() async throws {
    let harness = Harness(replies: .success(.status(500)), .success(.json("7")))
    let queue = harness.makeQueue()
    let stream = queue.events
    queue.submit(Ping())
    await harness.advance(by: .seconds(1))
    var events: [CommandEvent] = []
    for await event in stream.prefix(6) { events.append(event) }
    #expect(
      events.map(\.kind) == [.submitted, .attemptStarted, .attemptEnded, .attemptStarted, .attemptEnded, .completed])
    #expect(events.compactMap(\.status) == [500, 200])
    #expect(events.allSatisfy { $0.request == "GET https://api.example/ping" && !"\($0)".contains("secret") })
  }

  @Test func badRequestsFailWithoutBeingSent() async throws {
    let harness = Harness()
    let queue = harness.makeQueue()
    let bad: [Fetch] = [.get("ftp://h/"), .get("/").header("A", "1\r\nB: 2"), .post("/", json: Double.nan)]
    let handles =
      bad.map { queue.submit($0) } + [CommandQueue(baseURL: URL(fileURLWithPath: "/")).submit(Fetch.get("/"))]
    #expect(try await handles.failures().allSatisfy { $0.kind == .invalidRequest && $0.delivery == .notSent })
    #expect(harness.paths.isEmpty)
  }

  @Test func defaultHeadersThatMayBeSecretStayWithTheBaseOrigin() async throws {
    let harness = Harness()
    let queue = harness.makeQueue { $0.headers = ["X-Key": "k", "Accept": "a"] }
    try await queue.run(Fetch.get("/").header("accept", "b"))
    try await queue.run(Fetch.get("https://cdn.example/"))
    #expect(
      harness.transport.requests.map { [$0.headers["X-Key"], $0.headers["Accept"]] } == [["k", "b"], [nil, "a"]])
  }

  @Test func aDroppedQueueFinishesItsCommandsAndIsThenFreed() async throws {
    let harness = Harness(replies: .failure(.refused), .failure(.refused), .success(.ok))
    weak var weakQueue: CommandQueue?
    let handle = {
      let queue = harness.makeQueue()
      weakQueue = queue
      return queue.submit(Fetch.get("/"))
    }()
    await harness.advance(by: .seconds(1))
    try await handle.output()
    try await eventually { weakQueue == nil }
  }
}
