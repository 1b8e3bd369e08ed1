#if os(Linux)
import Foundation
import TestSupport
import Tideover
import TideoverCache
import TideoverImages
import TideoverOutbox
import TideoverSupport
import TideoverTesting

/// Makes and drops whole clients under mixed faults, and fails unless memory, threads and descriptors stay flat.
enum Soak {
  private struct Usage {
    let megabytes: Double
    let threads: Int
    let descriptors: Int

    init() throws {
      let status = try String(contentsOfFile: "/proc/self/status", encoding: .utf8).split(separator: "\n")
      megabytes = (status.first { $0.hasPrefix("VmRSS") }.flatMap { Double($0.filter(\.isNumber)) } ?? .infinity) / 1024
      threads = try FileManager.default.contentsOfDirectory(atPath: "/proc/self/task").count
      descriptors = try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count
    }
  }

  private struct Note: DurableCommand {
    typealias Output = Void
    static let kind: String = "note"

    let id: String

    func makeRequest(using coder: Coder) -> HTTPRequest { HTTPRequest(.post, "/writes/\(id)", body: .text(id)) }
  }

  static func run(seconds: Double) async throws {
    let server = try Child([Isolated.program, "--isolated", "faults", "\(seconds + 120)"])
    try await eventually { server.output.hasSuffix("\n") }
    guard let url = URL(string: String(server.output.dropLast())) else { throw TestFailure("no server") }
    let lasting = CommandQueue(baseURL: url)
    let start = ContinuousClock.now
    let outcomes = Locked<[String: Int]>([:])
    var samples: [Usage] = []
    print("| Seconds | Clients | Memory | Threads | Descriptors |\n|---|---|---|---|---|")
    var clients = 0
    for step in 1...10 {
      while (ContinuousClock.now - start).seconds < seconds * Double(step) / 10 {
        clients += try await Comparison.repeating(8, width: 4) { _ in try await client(url, lasting, outcomes) }
      }
      // Spare dispatch threads and closing connections take a moment to go.
      try await Task.sleep(for: .seconds(1))
      let usage = try Usage()
      samples.append(usage)
      let figures = String(format: "%.1f MB | %d | %d", usage.megabytes, usage.threads, usage.descriptors)
      print("| \(Int((ContinuousClock.now - start).seconds)) | \(clients) | \(figures) |")
      fflush(nil)
    }
    print("\nOutcomes: \(outcomes.current.sorted { $0.key < $1.key }.map { "\($1) \($0)" }.joined(separator: ", "))")
    let early = samples[2..<5]
    let last = samples[9]
    guard server.status == nil else { throw TestFailure("a write landed twice, or the server died: \(server.errors)") }
    guard early.contains(where: { last.megabytes <= $0.megabytes * 1.1 }) else { throw TestFailure("memory grew") }
    guard early.contains(where: { last.threads <= $0.threads + 8 }) else { throw TestFailure("threads grew") }
    guard early.contains(where: { last.descriptors <= $0.descriptors + 32 }) else {
      throw TestFailure("descriptors grew")
    }
    print("Flat, and no write landed twice.")
  }

  /// One client's life: a mixed load, some of it cancelled, and then all of it dropped.
  private static func client(_ url: URL, _ lasting: CommandQueue, _ outcomes: Locked<[String: Int]>) async throws {
    let folder = try Folder()
    let oauth = OAuth2(tokenURL: url.appendingPathComponent("token"))
    let store = MemoryCredentialStore(.bearer("token", refreshToken: "refresh", account: "soak"))
    let authenticator = Authenticator(for: url, store: store) { $0.refresh = oauth.refresh }
    let queue = CommandQueue(baseURL: url) { configuration in
      configuration.recovery =
        .random() ? lasting.recovery : RecoveryCenter { $0.policy.gracePeriod = .milliseconds(20) }
      configuration.transport = .random() ? nil : SystemTransport()
      configuration.authenticator = authenticator
      configuration.cache = HTTPCache(folder: folder["cache"])
      configuration.timeout = .milliseconds(150)
    }
    queue.recovery.listen(for: .server) { _ in [.retry, .cancel, .keepWaiting].randomElement() ?? .retry }
    let watching = Task { for await _ in queue.events {} }
    let outbox = try await Outbox(at: folder["outbox"], queue: queue, kinds: [Note.self])
    for _ in 0..<5 { try await outbox.enqueue(Note(id: RandomID.make())) }
    let images = ImageLoader(queue: queue).prefetch(ImageRequest("/picture", fit: 10))
    let download = queue.submit(Download("/large", to: folder["download"]))
    let streaming = Task { for try await _ in try await queue.stream(HTTPRequest(.get, "/large")) {} }
    let handles = (0..<120).map { index in
      let request: Fetch =
        index % 3 == 0 ? .post("/writes/\(RandomID.make())", json: index) : .get("/reads/\(index % 50)")
      return (index % 10 == 1 ? lasting : queue).submit(request.with { $0.deadline = .milliseconds(400) })
    }
    for handle in handles where Int.random(in: 0..<10) == 0 { handle.cancel() }
    if Int.random(in: 0..<10) == 0 { try await authenticator.signOut() }
    for handle in handles {
      let outcome: String =
        switch await handle.result {
        case .success: "succeeded"
        case .failure(let failure as CommandFailure): failure.isWriteInDoubt ? "unknown" : "failed"
        case .failure: "cancelled"
        }
      outcomes.withLock { $0[outcome, default: 0] += 1 }
    }
    await outbox.close()
    streaming.cancel()
    images.cancel()
    queue.cancelAll()
    watching.cancel()
    _ = await (download.result, streaming.result)
  }

  /// The server, in a process of its own. It exits if a write lands twice.
  static func serveFaults(_ arguments: [String]) async throws {
    let applied = Locked<Set<String>>([])
    let large = Data(count: 300_000)
    let server = try LoopbackServer { request in
      let roll = Int.random(in: 0..<1000)
      if roll < 2 { return .respond(.status(401)) }
      if request.path == "/token" { return .respond(.json(#"{"access_token":"token"}"#)) }
      if request.method == .post, !applied.withLock({ $0.insert(request.path).inserted }) { exit(1) }
      let body = request.path == "/large" ? large : Data("reply".utf8)
      let response = HTTPResponse(status: 200, headers: ["Cache-Control": "max-age=1", "ETag": "\"1\""], body: body)
      return switch roll {
      case ..<20: .drop
      case ..<25: .stall
      case ..<40: .cut(response, after: 2)
      case ..<70: .respond(.status([500, 503].randomElement() ?? 500))
      default: .respond(response)
      }
    }
    print(server.url)
    fflush(nil)
    try await Task.sleep(for: .seconds(Double(arguments[0]) ?? 0))
    withExtendedLifetime(server) {}
  }
}
#endif
