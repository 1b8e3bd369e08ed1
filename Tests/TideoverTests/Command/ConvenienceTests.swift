import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct ConvenienceTests {
  private let harness: Harness = Harness { _ in .json("[1,2]", headers: ["X-Total": "9"]) }

  @Test func theOutputComesWithItsResponseAndCanBeMapped() async throws {
    let reply = try await harness.makeQueue().run(Request<[Int]>.get("/a").map(\.count).withResponse())
    #expect(reply.value == 2)
    #expect(reply.response.headers["X-Total"] == "9")
  }

  @Test func aMappedWriteKeepsItsOptionsAndItsReconcileStep() async throws {
    harness.transport.script { _ in throw TransportError.lostReply }
    let write = Request<Int>.post("/a").with { $0.priority = .high }.reconciling { _ in .applied(20) }.map { $0 + 1 }
    #expect(write.options.priority == .high)
    #expect(try await harness.makeQueue().submit(write).output() == 21)
    #expect(harness.writeCount == 1)
  }

  @Test func parametersAreMadeFromAValue() throws {
    struct Search: Encodable {
      var text = "a&b é"
      var tags = ["x", "y"]
      var isOpen = true
      var id = Int.max
      var ratio = 0.1
      var owner: String?
      var since = Date(timeIntervalSince1970: 0)
      var filter = ["kind": "note"]
      var rows = [["id": 7]]
    }
    let query = try HTTPRequest(.get, "", query: Parameters(encoding: Search())).url
    let pairs = query.dropFirst().split(separator: "&").map { $0.removingPercentEncoding }
    #expect(
      pairs == [
        "filter[kind]=note", "id=\(Int.max)", "isOpen=true", "ratio=0.1", "rows[0][id]=7", "since=1970-01-01T00:00:00Z",
        "tags=x", "tags=y", "text=a&b é",
      ])
    #expect(throws: EncodingError.self) { try Parameters(encoding: [1]) }
  }

  @Test func headersAreComputedForEachAttemptAndStayAtHome() async throws {
    let harness = Harness(replies: .success(.status(500)), .success(.ok))
    let count = Locked(0)
    let queue = harness.makeQueue { configuration in
      configuration.headers = ["x-nonce": "fixed"]
      configuration.headersForAttempt = { _ in ["X-Nonce": "\(count.increment())"] }
    }
    let handle = queue.submit(Fetch.get("/a"))
    await harness.advance(by: .seconds(5))
    try await handle.output()
    try await queue.run(Fetch.get("https://cdn.example/b"))
    #expect(harness.transport.requests.map { $0.headers["X-Nonce"] } == ["1", "2", nil])
  }

  @Test func headersAreEqualWhateverTheCaseOfTheirNames() {
    let headers: HTTPHeaders = ["Accept": "a", "X-List": "1", "X-List": "2"]
    let same: HTTPHeaders = ["x-list": "1", "ACCEPT": "a", "X-LIST": "2"]
    #expect(Set([headers, same]).count == 1)
    #expect(Set([headers.fields[0], same.fields[1]]).count == 1)
    #expect(headers != ["Accept": "A", "X-List": "1", "X-List": "2"])
    #expect(headers != ["Accept": "a", "X-List": "2", "X-List": "1"])
  }

  @Test(arguments: [SystemTransport() as any Transport, URLSessionTransport()])
  func aHeadCarriesTheDefaultUserAgentUnlessItHasItsOwn(transport: any Transport) async throws {
    let server = try LoopbackServer { _ in .respond(.status(200, ["X-Size": "5"])) }
    let queue = CommandQueue(baseURL: server.url) { $0.transport = transport }
    #expect(try await queue.run(Request<HTTPResponse>.head("/a")).headers["X-Size"] == "5")
    try await queue.run(Fetch.get("/a").header("user-agent", "mine"))
    #expect(server.requests[0].method == .head)
    #expect(server.requests[0].headers["User-Agent"]?.hasSuffix(" Tideover/" + TideoverVersion.library) == true)
    #expect(server.requests[1].headers["User-Agent"] == "mine")
  }
}
