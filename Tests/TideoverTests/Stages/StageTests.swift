import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

/// A stage that the core has never heard of. `Tag` makes each use a setting of its own.
private struct Recorder<Tag>: CommandStage, StageMaker, StoredReplySource {
  let name: String
  let position: Int
  let log: Locked<[String]>
  var stored: HTTPResponse?
  var advice: RetryAdvice = .usual

  var lookup: (any StoredReplySource)? { stored == nil ? nil : self }

  func makeStage(for command: any SubmittedCommand) -> (any CommandStage)? { self }

  func lookUp(offer: (HTTPResponse) async -> Bool) async -> Bool {
    if let stored { _ = await offer(stored) }
    return false
  }

  func fallback(for failure: CommandFailure) -> HTTPResponse? { nil }

  func exchange(_ request: HTTPRequest, in attempt: any StageAttempt, send: (HTTPRequest) async throws -> HTTPResponse)
    async throws -> HTTPResponse
  {
    log.append("\(name) sends\(attempt.isInDoubt ? " in doubt" : "")")
    var request = request
    request.headers["X-Stages"] = (request.headers["X-Stages"] ?? "") + name
    return try await send(request)
  }

  func attemptEnded(_ report: any AttemptReport) -> RetryAdvice {
    let outcome = (try? report.result.get()) != nil ? "success" : report.leavesDoubt ? "doubt" : "failure"
    log.append("\(name) sees \(outcome)")
    return advice
  }

  func commandFinished() { log.append("\(name) is done") }
}

struct StageTests {
  private typealias First = Recorder<Int>
  private typealias Second = Recorder<String>

  private let log: Locked<[String]> = Locked([])

  @Test func stagesOfTheQueueAndOfTheCommandNestByPosition() async throws {
    let harness = Harness()
    let queue = harness.makeQueue { $0.settings[First.self] = First(name: "inner", position: 250, log: log) }
    try await queue.run(
      Fetch.get("/").with { $0.settings[Second.self] = Second(name: "outer", position: 50, log: log) })
    #expect(harness.transport.requests.map { $0.headers["X-Stages"] } == ["outerinner"])
    #expect(
      log.current == [
        "outer sends", "inner sends", "inner sees success", "outer sees success", "inner is done", "outer is done",
      ])
  }

  @Test func aStageSeesEachAttemptAndItsDoubt() async throws {
    let harness = Harness(replies: .failure(.refused), .failure(.lostReply), .success(.json("2")))
    let stage = First(name: "it", position: 1, log: log, stored: .json("damaged"))
    let handle = harness.makeQueue().submit(Request<Int>.put("/").with { $0.settings[First.self] = stage })
    await harness.advance(by: .seconds(1))
    #expect(try await handle.output() == 2)
    let attempts = ["it sends", "it sees failure", "it sends", "it sees doubt", "it sends in doubt", "it sees success"]
    #expect(log.current == attempts + ["it is done"])
  }

  @Test func theOutermostStoredReplyAnswersBeforeAnyWait() async throws {
    let queue = Harness().makeQueue()
    queue.pause()
    let request = Request<Int>.get("/").with { options in
      options.settings[First.self] = First(name: "inner", position: 2, log: log, stored: .json("2"))
      options.settings[Second.self] = Second(name: "outer", position: 1, log: log, stored: .json("1"))
    }
    #expect(try await queue.run(request) == 1)
  }

  @Test func theStrongestAdviceCounts() async throws {
    let harness = Harness { _ in .status(500) }
    let request = Fetch.get("/").with { options in
      options.settings[First.self] = First(name: "a", position: 1, log: log, advice: .madeProgress)
      options.settings[Second.self] = Second(name: "b", position: 2, log: log, advice: .neverRepeat)
    }
    #expect(try await harness.makeQueue().submit(request).failure().attempts == 1)
  }

  @Test func aStageComposesWithADownload() async throws {
    let folder = try Folder()
    let harness = Harness { _ in .json("7") }
    var download = Download("/", to: folder["file"])
    download.options.settings[First.self] = First(name: "mine", position: 1, log: log)
    let file = try await harness.makeQueue().run(download).file
    #expect(try Data(contentsOf: file) == Data("7".utf8))
    #expect(log.current == ["mine sends", "mine sees success", "mine is done"])
  }
}
