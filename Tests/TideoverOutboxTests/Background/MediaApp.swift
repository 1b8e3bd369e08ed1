import Foundation
import TestSupport
import Tideover
import TideoverOutbox
import TideoverSupport
import TideoverTesting

/// A server of files that wants a token, and applies each idempotency key once.
final class MediaServer: Sendable {
  struct State {
    var files: [String: Data] = [:]
    /// Every body that has been applied, by path.
    var uploads: [String: [Data]] = [:]
    var keys: Set<String> = []
    var token: Int = 1
    var refreshes: Int = 0
    /// How many of the next uploads are applied, and lose their reply.
    var repliesToLose: Int = 0
  }

  let state: Locked<State> = Locked(State())

  func expireToken() { state.withLock { $0.token += 1 } }

  @Sendable func answer(_ request: HTTPRequest) throws -> HTTPResponse {
    var body = Data()
    try request.body?.forEachPiece { body.append(contentsOf: $0) }
    return try state.withLock { state in
      if request.path == "/token" {
        state.refreshes += 1
        return HTTPResponse(status: 200, body: Data("t\(state.token)".utf8))
      }
      guard request.headers["Authorization"] == "Bearer t\(state.token)" else { return .status(401) }
      guard request.method.isWrite else {
        guard let file = state.files[request.path] else { return .json(#"{"error":"gone"}"#, status: 404) }
        return HTTPResponse(status: 200, headers: ["ETag": "\"1\"", "Content-Length": "\(file.count)"], body: file)
      }
      if state.keys.insert(request.headers["Idempotency-Key"] ?? UUID().uuidString).inserted {
        state.uploads[request.path, default: []].append(body)
      }
      guard state.repliesToLose == 0 else {
        state.repliesToLose -= 1
        throw TransportError.lostReply
      }
      return .json("\(body.count)", status: 201)
    }
  }
}

/// An app with background transfers, and the phone and server that outlive its launches.
final class MediaApp {
  static let session: BackgroundSession = BackgroundSession("com.example.media")

  let folder: Folder
  let server: MediaServer = MediaServer()
  let phone: FakePhone
  /// Those of the latest launch.
  private(set) var harness: Harness
  private(set) var auth: Authenticator
  private(set) var queue: CommandQueue

  private let credentials: MemoryCredentialStore = MemoryCredentialStore()

  var system: FakeBackgroundSession { phone.backgroundSession }

  init() throws {
    folder = try Folder()
    try FileManager.default.createDirectory(at: folder["files"], withIntermediateDirectories: true)
    credentials.save(.bearer("t1", refreshToken: "r", account: "ann"))
    phone = FakePhone(server.answer)
    harness = Harness(server.answer)
    (auth, queue) = Self.connect(harness, credentials)
  }

  /// Starts a new process. Until the first call, the app runs where there is no background session.
  func launch(after delay: Duration = .zero) {
    harness = phone.launch(after: delay)
    (auth, queue) = Self.connect(harness, credentials)
  }

  func openTransfers(configure: (inout BackgroundTransfers.Configuration) -> Void = { _ in }) async throws
    -> BackgroundTransfers
  {
    let transfers = try await BackgroundTransfers(
      at: folder["transfers"], session: Self.session, queue: queue, configure: configure)
    await harness.settle()
    return transfers
  }

  func relaunch(after delay: Duration = .zero) async throws -> BackgroundTransfers {
    launch(after: delay)
    return try await openTransfers()
  }

  @discardableResult
  func publish(_ name: String, size: Int = 1000) -> Data {
    let data = Data(randomCount: size)
    server.state.withLock { $0.files["/" + name] = data }
    return data
  }

  func file(_ name: String) -> URL { folder["files/" + name] }

  func content(_ name: String) -> Data? { try? Data(contentsOf: file(name)) }

  func uploads(_ name: String) -> [Data] { server.state.withLock { $0.uploads["/" + name] ?? [] } }

  func requests(_ name: String) -> [HTTPRequest] {
    (phone.server.requests).filter { $0.path == "/" + name && $0.method != .options }
  }

  /// The names of the files under a folder, hidden ones included.
  func files(under name: String) -> [String] {
    let all = (try? FileManager.default.subpathsOfDirectory(atPath: folder[name].path)) ?? []
    return all.filter { (try? folder[name + "/" + $0].resourceValues(forKeys: [.isDirectoryKey]).isDirectory) != true }
      .sorted()
  }

  private static func connect(_ harness: Harness, _ store: MemoryCredentialStore) -> (Authenticator, CommandQueue) {
    let auth = Authenticator(for: Harness.baseURL, store: store) { configuration in
      configuration.refresh = { old in
        Request<Credentials>.post("/token").decoding { response, _ in
          .bearer(String(decoding: response.body, as: UTF8.self), refreshToken: "r", account: old.account)
        }
      }
    }
    return (auth, harness.makeQueue { $0.authenticator = auth })
  }
}

extension BackgroundTransfers {
  func fetch(_ name: String, for app: MediaApp) async throws {
    try await download("/" + name, to: app.file(name), id: name) { $0.staysOnItsOrigin = true }
    await app.harness.settle()
  }

  func post(_ name: String, _ data: Data, for app: MediaApp) async throws {
    let source = try app.folder.write("source", data)
    try await upload(HTTPRequest(.post, "/" + name, body: .file(source)), id: name) { options in
      options.staysOnItsOrigin = true
      options.usesIdempotencyKey = true
      options.topics = ["media"]
    }
    try FileManager.default.removeItem(at: source)
    await app.harness.settle()
  }

  func state(_ id: String) async throws -> OutboxEntry.State? { try await transfer(id)?.state }
}
