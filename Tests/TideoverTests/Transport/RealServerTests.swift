#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport

/// Runs against servers that we did not write.
@Suite(.timeLimit(.minutes(2)))
struct RealServerTests {
  struct Echo: Decodable, Sendable {
    var args: [String: String]?
    var form: [String: String]?
    var json: [String: Int]?
    var url: String?
  }

  @Test(.needs("httpbin"), arguments: TransportKind.allCases)
  func httpbinEchoesWhatWasMeant(kind: TransportKind) async throws {
    let server = try await ExternalServer.httpbin()
    let queue = CommandQueue(baseURL: server.url()) { $0.transport = kind.make() }
    let values = ["a": "a+b c", "when": "2025-01-01T00:00:00+02:00", "odd &=": "写真 100%;"]
    let echo = try await queue.run(
      Request<Echo>.post("/post", query: Parameters(values), body: .form(Parameters(values))))
    #expect(echo.args == values)
    #expect(echo.form == values)
    #expect(try await queue.run(Request<Echo>.patch("/patch", json: ["n": 1])).json == ["n": 1])
    for path in ["/gzip", "/deflate", "/redirect/5", "/absolute-redirect/2"] {
      try await queue.run(Request<Echo>.get(path))
    }
    let moved = Request<Echo>.put("/redirect-to", query: ["url": "/put", "status_code": "308"], json: ["n": 2])
    #expect(try await queue.run(moved).json == ["n": 2])
    #expect(try await queue.submit(Fetch.get("/status/418")).failure().response?.status == 418)
    #expect(try await queue.submit(Request<Echo>.get("/html")).failure().layer == .payload)
    let slow = Fetch.get("/delay/9").with {
      $0.timeout = .milliseconds(300)
      $0.isRepeatable = false
    }
    #expect(try await queue.submit(slow).failure().kind == .timeout)

    let auth = Authenticator(for: server.url(), store: MemoryCredentialStore(.basic(user: "ada", password: "pw")))
    try await CommandQueue(baseURL: server.url()) {
      $0.transport = kind.make()
      $0.authenticator = auth
    }
    .run(Fetch.get("/basic-auth/ada/pw"))
    withExtendedLifetime(server) {}
  }

  @Test(.needs("nginx"), arguments: TransportKind.allCases)
  func aSegmentReachesNginxAsOneSegment(kind: TransportKind) async throws {
    let server = try await ExternalServer.nginx(site: "location / { return 200 $request_uri; }")
    let queue = CommandQueue(baseURL: server.url()) { $0.transport = kind.make() }
    for value in ["a/b", "what?", "..", "a+b c"] {
      let segments = try await queue.run(Request<String>.get("/files/\(segment: value)/x")).split(separator: "/")
      #expect(segments.map { $0.removingPercentEncoding } == ["files", value, "x"])
    }
    withExtendedLifetime(server) {}
  }

  @Test(.needs("nginx")) func http2MultiplexesOverVerifiedTLS() async throws {
    let server = try await ExternalServer.nginx(listen: "ssl http2", site: "location / { return 200 $connection; }")
    let queue = CommandQueue(baseURL: server.url("https")) { configuration in
      configuration.transport = CurlTransport { $0.authorityFile = server.authority }
      configuration.maxConcurrentCommands = 32
    }
    var connections: Set<String?> = []
    for handle in (0..<200).map({ _ in queue.submit(Request<HTTPResponse>.post("/", json: 1)) }) {
      let response = try await handle.output()
      #expect(response.version == "HTTP/2")
      connections.insert(response.text)
    }
    // On a starved machine, a late frame can make an idle connection look closed.
    #expect(connections.count <= 4)
    withExtendedLifetime(server) {}
  }

  @Test(.needs("nginx")) func untrustedCertificateWrongNameAndPlainServerAreFinalAndUnsent() async throws {
    let (secure, plain) = try await (ExternalServer.nginx(listen: "ssl http2"), ExternalServer.nginx())
    let cases = [
      (secure.url("https"), nil), (secure.url("https", host: "localhost"), secure.authority),
      (secure.url("https"), secure.folder["missing.pem"]), (plain.url("https"), secure.authority),
    ]
    for (url, authority) in cases {
      let queue = CommandQueue(baseURL: url) { $0.transport = CurlTransport { $0.authorityFile = authority } }
      let failure = try await queue.submit(Fetch.post("/1k")).failure()
      #expect(failure.kind == .tls && failure.delivery == .notSent && failure.attempts == 1, "\(failure)")
      #expect(failure.underlyingCode?.domain == "libcurl")
    }
    await #expect(throws: TransportError.self) { try await URLSessionTransport().send(.get, secure.url("https")) }
    #expect(Certificate.all(in: secure.authority).map(\.der.first) == [0x30])
    withExtendedLifetime((secure, plain)) {}
  }

  @Test(.needs("nginx"), arguments: ["", "ssl", "ssl http2"], ["keepalive_timeout 50ms;", "keepalive_requests 1;"])
  func aConnectionThatNginxHasClosedLeavesNoWriteUnknown(listen: String, rule: String) async throws {
    let server = try await ExternalServer.nginx(listen: listen, site: rule + " location / { return 200 ok; }")
    let queue = CommandQueue(baseURL: server.url(listen.isEmpty ? "http" : "https")) { configuration in
      configuration.transport = CurlTransport { $0.authorityFile = server.authority }
    }
    for _ in 0..<4 {
      try await queue.run(Fetch.post("/", json: 1))
      try await Task.sleep(for: .milliseconds(400))
    }
    withExtendedLifetime(server) {}
  }
}
#endif
