import Foundation
import TestSupport
import Testing
import Tideover
import TideoverCache
import TideoverSupport
import TideoverTesting

@Suite(.timeLimit(.minutes(2)))
struct TopicTests {
  private let folder: Folder
  private let harness: Harness = Harness()
  private let queue: CommandQueue
  private let reads: Locked<Int> = Locked(0)
  private let notes: Request<Int> = Request.get("/notes").with { $0.topics = ["notes"] }
  private let write: Request<Void> = Request.post("/likes").with { $0.topics = ["notes", "note 7"] }

  init() throws {
    let folder = try Folder()
    self.folder = folder
    queue = harness.makeQueue { $0.cache = HTTPCache(folder: folder.url) }
    serve()
  }

  /// Each read is answered with its number, which stays fresh for an hour.
  private func serve(behind gate: Gate? = nil) {
    harness.transport.script { [reads] request in
      guard request.path != "/likes" else { return .status(204) }
      let number = reads.increment()
      try await gate?.wait()
      return .json("\(number)", headers: ["Cache-Control": "max-age=3600", "ETag": "\"\(number)\""])
    }
  }

  private func relaunched() -> CommandQueue { harness.makeQueue { $0.cache = HTTPCache(folder: folder.url) } }

  private func search(_ terms: [String: String]) -> Request<Int> {
    Request.post("/search", json: terms).with {
      $0.isRead = true
      $0.topics = ["notes"]
    }
  }

  @Test func aWriteMakesOnlyItsTopicsStaleAlsoAfterARelaunch() async throws {
    let other = Request<Int>.get("/other").with { $0.topics = ["note 8"] }
    try await queue.run(notes)
    try await queue.run(other)
    try await queue.run(write)
    let later = relaunched()
    #expect(try await later.run(other) == 2)
    #expect(try await later.run(notes) == 3)
    #expect(try await later.run(notes) == 3)
  }

  @Test func theAppCanInvalidateHoweverItSpellsAnAccent() async throws {
    let cafes = Request<Int>.get("/cafes").with { $0.topics = ["caf\u{E9}"] }
    try await queue.run(cafes)
    queue.invalidate(["cafe\u{301}"])
    #expect(try await queue.run(cafes) == 2)
  }

  @Test func aReplyThatWasStoredWithoutATopicIsNotTrustedForIt() async throws {
    let plain = Request<Int>.get("/notes")
    try await queue.run(plain)
    #expect(try await queue.run(notes) == 2)
    #expect(try await queue.run(plain.with { $0.cachePolicy = .reload }) == 3)
    #expect(try await queue.run(notes) == 3)
    try await queue.run(write)
    #expect(try await queue.run(plain) == 4)
  }

  @Test func aReadThatAWriteHasOvertakenIsNotStoredAsFresh() async throws {
    let gate = Gate()
    serve(behind: gate)
    let early = queue.submit(notes)
    await harness.settle()
    try await queue.run(write)
    gate.open()
    #expect(try await early.value == 1)
    #expect(try await queue.run(notes) == 2)
  }

  @Test func noReadJoinsOneFromBeforeAnyWriteOrIsReplacedByIt() async throws {
    let gate = Gate()
    serve(behind: gate)
    let early = queue.submit(Request<Int>.get("/feed"))
    await harness.settle()
    try await queue.run(Request<Void>.post("/likes"))
    serve()
    #expect(try await queue.submit(Request<Int>.get("/feed")).output() == 2)
    gate.open()
    #expect(try await early.value == 1)
    #expect(try await queue.run(Request<Int>.get("/feed")) == 2)
  }

  @Test func aWriteThatIsReconciledAsAppliedInvalidatesAgain() async throws {
    let gate = Gate()
    harness.transport.script { _ in throw TransportError.lostReply }
    let handle = queue.submit(
      write.reconciling { _ in
        try await gate.wait()
        return .applied(())
      })
    await harness.advance(by: .seconds(1))
    serve()
    try await queue.run(notes)
    gate.open()
    try await harness.advance { handle.isFinished }
    #expect(try await queue.run(notes) == 2)
  }

  @Test func aReadByPostIsCachedByItsBodyWhateverTheOrderOfItsKeys() async throws {
    let pairs = (0..<12).map { ("key\($0)", "value") }
    #expect(try await queue.run(search(Dictionary(uniqueKeysWithValues: pairs))) == 1)
    for spare in [0, 100, 1000] {
      var terms = [String: String](minimumCapacity: spare)
      for (key, value) in pairs.reversed() { terms[key] = value }
      #expect(try await relaunched().run(search(terms)) == 1)
    }
    #expect(try await queue.run(search(["q": "other"])) == 2)
    #expect(try await queue.run(Request<Int>.get("/search")) == 3)
  }

  @Test func aReadByPostInvalidatesNothingAndIsFetchedWholeOnceStale() async throws {
    try await queue.run(notes)
    try await queue.run(search([:]))
    #expect(try await queue.run(notes) == 1)
    try await queue.run(write)
    #expect(try await queue.run(search([:])) == 3)
    #expect(harness.transport.requests.last?.headers["If-None-Match"] == nil)
  }

  @Test func aReadByPostIsRepeatedWithNoKeyAndIsNeverInDoubt() async throws {
    harness.transport.script { _ in throw TransportError.lostReply }
    let handle = queue.submit(search([:]).with { $0.idempotency = Idempotency() })
    try await harness.advance { handle.isFinished }
    let failure = try await handle.failure()
    #expect(failure.attempts > 1)
    #expect(!failure.isWrite)
    #expect(harness.transport.requests.allSatisfy { $0.headers["Idempotency-Key"] == nil })
  }

  /// The fixture must never be regenerated.
  @Test func aVersionTwoCacheOpensWithItsTopics() async throws {
    let name = "tideover-cache.sqlite"
    try FileManager.default.copyItem(
      at: Folder.project.appendingPathComponent("Tests/Fixtures/cache-v2/" + name), to: folder[name])
    #expect(try await queue.run(notes) == 41)
    #expect(try await queue.run(search(["q": "milk"])) == 41)
    queue.invalidate(["notes"])
    #expect(try await queue.run(Request<Int>.get("/notes")) == 1)
  }

  @Test func declaringItUnrepeatableOverrulesThat() async throws {
    harness.transport.script { _ in throw TransportError.lostReply }
    let failure = try await queue.submit(search([:]).with { $0.isRepeatable = false }).failure()
    #expect(failure.isWriteInDoubt)
    #expect(harness.writeCount == 1)
  }
}
