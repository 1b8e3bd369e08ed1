import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

@Suite(.timeLimit(.minutes(2)))
struct UploadTests {
  private let folder: Folder

  init() throws { folder = try Folder() }

  @Test func namesAreRawUTF8WithThreeEscapes() throws {
    var form = MultipartForm()
    for name in ["reçu 写真.jpg", "5\" pipe.jpg", "a\r\nb"] { form.add(name, .text("x"), fileName: name) }
    let text = String(decoding: try #require(HTTPBody.multipart(form).data), as: UTF8.self)
    for name in ["reçu 写真.jpg", "5%22 pipe.jpg", "a%0D%0Ab"] {
      #expect(text.contains("; name=\"\(name)\"; filename=\"\(name)\"\r\n"))
    }
    #expect(!text.contains("filename*"))
  }

  @Test(arguments: TransportKind.allCases)
  func aMultipartBodyIsTheSameAfterARefreshAndItsProgressRestarts(kind: TransportKind) async throws {
    let tokens = TokenServer()
    let seen = Locked<[Int]>([])
    let photo = noise(2 << 20)
    let server = try LoopbackServer { request in
      // The reader of progress gets only the latest value, so each step waits for it.
      let isRefresh = request.path == "/token"
      for _ in 0..<2000 where !isRefresh && seen.current.last != request.body?.count { usleep(5000) }
      return .respond(tokens.reply(to: request))
    }
    let transport = RecordingTransport(inner: kind.make())
    let store = MemoryCredentialStore(.bearer("expired", refreshToken: "r1", account: "A"))
    let auth = Authenticator(for: server.url, store: store) {
      $0.refresh = OAuth2(tokenURL: server.url.appendingPathComponent("token")).refresh
    }
    var form = MultipartForm()
    form.add("note", "hi")
    try form.add("photo", file: folder.write("p.jpg", photo))
    let body = HTTPBody.multipart(form)
    let handle = CommandQueue(baseURL: server.url) {
      $0.transport = transport
      $0.authenticator = auth
    }.submit(
      Fetch.post("/", body: body))
    for await progress in handle.progress {
      #expect(progress.isUpload)
      #expect(progress.totalBytes == body.count)
      seen.append(progress.completedBytes)
    }
    try await handle.output()
    let bodies = server.requests.filter { $0.path == "/" }.map { $0.body?.data }
    #expect(bodies.count == 2)
    #expect(bodies[0] == bodies[1])
    #expect(bodies[0]?.range(of: photo) != nil)
    // A body can be acknowledged all at once, so an attempt may report nothing but its total.
    let attempts = transport.counts.current
    #expect(attempts.map(\.last) == [body.count, body.count])
    #expect(attempts.allSatisfy { $0 == $0.sorted() })
    #expect(folder.names == ["p.jpg"])
  }

  struct RecordingTransport: Transport {
    let inner: any Transport
    /// What each upload has reported.
    let counts: Locked<[[Int]]> = Locked([])

    func send(_ context: TransportContext) async throws -> HTTPResponse {
      var recorded = context
      if let report = context.onUpload {
        let index = counts.withLock { counts in
          counts.append([])
          return counts.count - 1
        }
        recorded.onUpload = { count in
          counts.withLock { $0[index].append(count) }
          report(count)
        }
      }
      return try await inner.send(recorded)
    }
  }

  @Test(arguments: TransportKind.allCases)
  func aFileThatChangedIsNeverSent(kind: TransportKind) async throws {
    let server = try LoopbackServer { _ in .respond(.ok) }
    let body = try HTTPBody.file(folder.write("f", "first"))
    try folder.write("f", "second")
    let failure = try await CommandQueue(baseURL: server.url) { $0.transport = kind.make() }.submit(
      Fetch.post("/", body: body)
    ).failure()
    #expect(failure.kind == .storage)
    #expect(failure.delivery == .notSent)
    #expect(server.requests.isEmpty)
  }

  @Test func aFileThatChangesWhileItIsReadNeverEnds() throws {
    var reader = try BodyReader(.file(folder.write("f", "abcdef")))
    try withUnsafeTemporaryAllocation(byteCount: 3, alignment: 1) { buffer in
      #expect(try reader.read(into: buffer) == 3)
      try FileHandle(forWritingTo: folder["f"]).write(contentsOf: Data("ABCDEFG".utf8))
      #expect(throws: FileError.self) { try reader.read(into: buffer) }
    }
  }

  #if os(Linux)
  @Test(.needs("httpbin"), arguments: TransportKind.allCases)
  func httpbinReadsOurFormsAndFiles(kind: TransportKind) async throws {
    struct Echo: Decodable {
      let form: [String: String]
      let files: [String: String]
      let data: String
    }
    let server = try await ExternalServer.httpbin()
    let queue = CommandQueue(baseURL: server.url()) { $0.transport = kind.make() }
    let text = String(repeating: "line\r\n--", count: 30_000)
    var form = MultipartForm()
    form.add("note", "a+b é")
    try form.add("big", file: folder.write("reçu 写真.txt", text))
    try form.add("empty", file: folder.write("empty", ""))
    let echo = try await queue.run(Request<Echo>.post("/post", body: .multipart(form)))
    #expect(echo.form == ["note": "a+b é"])
    #expect(echo.files == ["big": text, "empty": ""])
    for body in [try .file(folder["reçu 写真.txt"]), HTTPBody.text(text)] {
      #expect(try await queue.run(Request<Echo>.put("/put", body: body)).data == text)
    }
    withExtendedLifetime(server) {}
  }
  #endif
}
