import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

struct DecodingTests {
  struct User: Codable, Equatable, Sendable {
    let name: String
  }

  private func run<Output>(
    _ request: Request<Output> = .get("/"), _ response: HTTPResponse, envelope: Envelope? = nil
  ) -> CommandHandle<Output> {
    Harness { _ in response }.makeQueue { $0.coder.envelope = envelope }.submit(request)
  }

  @Test func everyBuiltInOutputDecodes() async throws {
    let reply = HTTPResponse.json(#"{"name":"Ada"}"#)
    #expect(try await run(Request<User>.get("/"), reply).output() == User(name: "Ada"))
    #expect(try await run(Request<User?>.get("/"), reply).output() == User(name: "Ada"))
    #expect(try await run(Request<Data>.get("/"), reply).output() == reply.body)
    #expect(try await run(Request<String>.get("/"), reply).output() == #"{"name":"Ada"}"#)
    #expect(try await run(Request<HTTPResponse>.get("/a"), reply).output().url?.path == "/a")
    try await run(Request<Void>.get("/"), reply).output()
  }

  @Test(arguments: ["", " \r\n", "null"])
  func emptyReplyIsNilForAnOptional(body: String) async throws {
    #expect(try await run(Request<User?>.get("/"), .json(body)).output() == nil)
    #expect(try await run(Request<User>.get("/"), .json(body)).failure().layer == .payload)
  }

  @Test(arguments: [
    ("application/json; charset=ISO-8859-1", String.Encoding.isoLatin1.rawValue, [UInt8]()),
    ("application/json;CHARSET=\"windows-1252\"", String.Encoding.windowsCP1252.rawValue, []),
    ("application/json; charset=utf-16", String.Encoding.utf16BigEndian.rawValue, []),
    ("application/json; charset=utf-16", String.Encoding.utf16LittleEndian.rawValue, [0xFF, 0xFE]),
    ("application/json; charset=iso-8859-1", String.Encoding.utf8.rawValue, [0xEF, 0xBB, 0xBF]),
    ("text/plain; charset=nonsense", String.Encoding.utf8.rawValue, []),
  ])
  func declaredEncodingsAreRead(type: String, encoding: UInt, mark: [UInt8]) async throws {
    let body = try #require(#"{"name":"Zoë"}"#.data(using: String.Encoding(rawValue: encoding)))
    let reply = HTTPResponse(status: 200, headers: ["Content-Type": type], body: mark + body)
    #expect(try await run(Request<User>.get("/"), reply).output().name == "Zoë")
    #expect(try await run(Request<String>.get("/"), reply).output() == #"{"name":"Zoë"}"#)
  }

  @Test(arguments: [
    (#"[{"name":"a"},{}]"#, "Missing field [1].name"), (#"[{"name":1}]"#, "String at [0].name"),
    ("<html>Hotel Wi-Fi</html>", "HTML"), (#"[{"name""#, "not valid JSON"),
    (String(repeating: "[", count: 100_000), "nested deeper"),
  ])
  func payloadFailuresNameTheCause(body: String, cause: String) async throws {
    let failure = try await run(Request<[User]>.get("/"), .json(body)).failure()
    #expect(failure.layer == .payload)
    #expect(failure.attempts == 1)
    #expect(failure.failureReason?.contains(cause) == true, "\(failure)")
  }

  @Test func customDecodersAndValidatorsRun() async throws {
    struct Size: Sendable { let bytes: Int }
    let sized = Request<Size>.get("/").decoding { response, _ in Size(bytes: response.body.count) }
    #expect(try await run(sized, .json("123")).output().bytes == 3)
    let strict = sized.validating { if $0.bytes < 5 { throw TestFailure("too short") } }
    #expect(try await run(strict, .json("123")).failure().failureReason == "too short")
    #expect(try await run(Request<Size>.post("/"), .ok).failure().delivery == .notSent)
  }

  @Test func problemDetailsAreDecoded() async throws {
    let reply = HTTPResponse.json(
      #"{"title":"No credit","detail":"It costs 50","type":7}"#, status: 403,
      headers: ["Content-Type": "application/problem+json"])
    let failure = try await run(Fetch.post("/"), reply).failure()
    #expect(failure.layer == .http)
    #expect(failure.delivery == .refused)
    #expect(failure.response?.status == 403)
    #expect(failure.problem?.title == "No credit")
    #expect(failure.problem?.type == nil)
    #expect(failure.localizedDescription == "No credit: It costs 50")
  }

  @Test func acceptedStatusesCanBeChanged() async throws {
    try await run(Fetch.get("/").with { $0.acceptedStatuses = [404] }, .status(404)).output()
    try await run(Fetch.get("/").with { $0.acceptedStatuses = [302] }, .status(302, ["Location": "/"])).output()
    #expect(try await run(Fetch.get("/").with { $0.acceptedStatuses = [201] }, .ok).failure().layer == .http)
  }

  @Test(
    arguments: [
      (#"{"error":{"code":9,"messages":"No"},"data":{"name":"a"}}"#, "9", "No"),
      (#"{"error":{"code":"E1","messages":["A.","B."]}}"#, "E1", "A. B."), (#"{"error":"nope"}"#, "nope", "nope"),
      (#"{"error":{"message":"Bad"}}"#, nil, "Bad"),
    ] as [(String, String?, String)])
  func envelopeErrorIsARefusalEvenUnderA200(body: String, code: String?, message: String) async throws {
    let failure = try await run(Request<User>.post("/"), .json(body), envelope: Envelope()).failure()
    #expect(failure.layer == .application)
    #expect(failure.delivery == .refused)
    #expect(failure.applicationError?.code == code)
    #expect(failure.message == message)
  }

  @Test(arguments: ["", #""error":null,"#, #""error":{},"#, #""error":false,"#, #""error":{"code":null},"#])
  func envelopeWithoutAnErrorGivesItsData(error: String) async throws {
    let reply = HTTPResponse.json(#"{\#(error)"data":{"name":"locked"}}"#)
    #expect(try await run(Request<User>.get("/"), reply, envelope: Envelope()).output().name == "locked")
  }

  @Test func envelopeShapeIsConfigurable() async throws {
    var envelope = Envelope()
    envelope.errorPath = []
    envelope.codeKey = "status"
    envelope.successCodes = ["0"]
    envelope.dataPath = ["result", "user"]
    let good = HTTPResponse.json(#"{"status":0,"result":{"user":{"name":"a"}}}"#)
    #expect(try await run(Request<User>.get("/"), good, envelope: envelope).output().name == "a")
    #expect(try await run(Request<User?>.get("/"), .json(#"{"status":0}"#), envelope: envelope).output() == nil)
    #expect(
      try await run(Request<User>.get("/"), .json(#"{"status":3}"#), envelope: envelope).failure().layer == .application
    )
  }

  @Test func portalPageIsNoSuccessForAWriteWithNoOutput() async throws {
    let failure = try await run(Request<Void>.post("/"), .json("<html>"), envelope: Envelope()).failure()
    #expect(failure.layer == .payload)
    #expect(failure.delivery == .unknown)
  }

  @Test func aQuotedSecretIsHiddenWhateverFollowsIt() async throws {
    let request = Fetch.get("/").header("Authorization", "Bearer s3cr3t-token")
    let failure = try await run(request, .json(#"{"message":"bad s3cr3t-token\u0301"}"#, status: 401)).failure()
    #expect(failure.message == "bad <hidden>\u{301}")
  }

  @Test func errorTextHidesSecretsThatTheServerQuotes() async throws {
    let request = Fetch.get("/?key=querysecret").header("Authorization", "Bearer s3cr3t-token")
    let failure = try await run(request, .json(#"{"message":"bad s3cr3t-token\u001b[2J"}"#, status: 401)).failure()
    var text = ""
    dump(failure, to: &text)
    #expect(failure.message == "bad <hidden> [2J")
    #expect(!text.contains("s3cr3t"))
    #expect(!text.contains("querysecret"))
  }
}
