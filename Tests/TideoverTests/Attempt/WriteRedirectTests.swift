import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

/// A redirect is no receipt.
struct WriteRedirectTests {
  private static let page: HTTPResponse = HTTPResponse(
    status: 200, headers: ["Content-Type": "text/html; charset=utf-8"], body: Data("<form>Sign in</form>".utf8))

  private func harness(_ status: Int, to location: String, then reply: HTTPResponse = .ok) -> Harness {
    Harness(replies: .success(.status(status, ["Location": location])), .success(reply))
  }

  @Test(arguments: [
    (301, "https://a.example/n", "https://a.example/elsewhere"), (301, "https://a.example/n", "https://a.example/n/"),
    (301, "https://a.example/n", "https://b.example/n"), (302, "https://a.example/n", "https://a.example/n/"),
    (302, "https://a.example/n/?q=1", "https://a.example/n"), (302, "http://a.example/n", "https://a.example/n"),
    (302, "http://a.example:8080/n", "https://a.example:8443/n/"),
  ])
  func aMovedWriteIsUnknownAndNamesTheNewAddress(status: Int, old: String, new: String) async throws {
    let harness = harness(status, to: new + "?token=secret")
    let write = Fetch.post(old).with { $0.fetchesResultFromOtherOrigins = true }
    let failure = try await harness.makeQueue().submit(write).failure()
    #expect(failure.isWriteInDoubt)
    #expect(failure.kind == .redirect)
    #expect(failure.description.contains(new))
    #expect(!failure.description.contains("secret"))
    #expect(harness.paths.count == 1)
  }

  @Test(arguments: [301, 302], [HTTPMethod.put, .delete, .post])
  func aRepeatableWriteFollowsATrailingSlashAsItself(status: Int, method: HTTPMethod) async throws {
    let harness = harness(status, to: "/n/")
    let write = Fetch(HTTPRequest(method, "/n"), json: [1]).with {
      if method == .post { $0.idempotency = Idempotency() }
    }
    try await harness.makeQueue().run(write)
    let requests = harness.transport.requests
    #expect(requests.map { "\($0.method) \($0.path) \($0.bodyText)" } == ["\(method) /n [1]", "\(method) /n/ [1]"])
    #expect(requests[0].headers["Idempotency-Key"] == requests[1].headers["Idempotency-Key"])
  }

  @Test(arguments: ["/other", "https://api.example:8443/n/", "/n/?all=1"])
  func aRepeatableWriteFollowsNoLargerMove(location: String) async throws {
    let harness = harness(301, to: location)
    #expect(try await harness.makeQueue().submit(Fetch.delete("/n")).failure().isWriteInDoubt)
    #expect(harness.paths == ["/n"])
  }

  @Test func aRefusalAtTheNewAddressSaysNothingAboutTheOld() async throws {
    let harness = harness(302, to: "/n/", then: .status(422))
    #expect(try await harness.makeQueue().submit(Fetch.put("/n")).failure().delivery == .unknown)
  }

  private struct Ping: Command {
    typealias Output = Void

    func makeRequest(using coder: Coder) -> HTTPRequest { HTTPRequest(.post, "/n") }
  }

  @Test(
    arguments: [302, 303],
    [page, HTTPResponse(status: 200, body: Data("\u{FEFF}\n<!DOCTYPE HTML><p>Sign in".utf8))])
  func aPageConfirmsNothingToACommandThatIgnoresIt(status: Int, page: HTTPResponse) async throws {
    func queue() -> CommandQueue { harness(status, to: "/login", then: page).makeQueue() }
    let failure = try await queue().submit(Request<Void>.post("/n")).failure()
    #expect(failure.isWriteInDoubt)
    #expect(failure.description.contains("/login"))
    #expect(try await queue().submit(Ping()).failure().isWriteInDoubt)
    #expect(try await queue().submit(Request<Int?>.put("/n")).failure().isWriteInDoubt)
  }

  @Test func aPageIsLeftToAnAppThatLooksAtItOrOptsIn() async throws {
    func queue() -> CommandQueue { harness(303, to: "/done", then: Self.page).makeQueue() }
    #expect(try await queue().run(Request<String>.post("/n")) == Self.page.text)
    #expect(try await queue().run(Request<Data>.post("/n")) == Self.page.body)
    #expect(try await queue().run(Request<HTTPResponse>.post("/n")).url?.path == "/done")
    try await queue().run(Request<Void>.post("/n").decoding { _, _ in })
    try await queue().run(Request<Void>.post("/n").with { $0.acceptsPageAfterRedirect = true })
    try await queue().run(Request<Void>.get("/n"))
    try await Harness(replies: .success(Self.page)).makeQueue().run(Request<Void>.post("/n"))
  }

  @Test(arguments: ["", #"{"id":7}"#])
  func aResultThatIsOnlyLabelledAsHTMLIsNoPage(body: String) async throws {
    let result = HTTPResponse(status: 200, headers: ["Content-Type": "text/html"], body: Data(body.utf8))
    try await harness(302, to: "/n/7", then: result).makeQueue().run(Request<Void>.post("/n"))
  }
}
