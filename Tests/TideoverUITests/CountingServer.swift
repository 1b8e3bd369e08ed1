import TestSupport
import Tideover
import TideoverCache
import TideoverSupport
import TideoverTesting
import TideoverUI

/// A queue whose server answers each read with its number, and each write with 204.
@MainActor
struct CountingServer {
  let harness: Harness = Harness()
  let authenticator: Authenticator = Authenticator(
    for: Harness.baseURL, store: MemoryCredentialStore(.bearer("a", account: "A")))
  let queue: CommandQueue
  let number: Request<Int> = Request.get("/number").with { $0.topics = ["number"] }
  let write: Request<Void> = Request.post("/change").with { $0.topics = ["number", "other"] }

  private let folder: Folder
  private let count: Locked<Int> = Locked(0)

  init(hasCache: Bool = true) throws {
    folder = try Folder()
    queue = harness.makeQueue { [folder, authenticator] in
      $0.cache = hasCache ? HTTPCache(folder: folder.url) : nil
      $0.authenticator = authenticator
    }
    serve()
  }

  var reads: Int { count.current }

  /// With a gate, the replies to reads wait at it.
  func serve(_ headers: HTTPHeaders = ["Cache-Control": "max-age=60"], behind gate: Gate? = nil) {
    harness.transport.script { [count] request in
      guard !request.method.isWrite else { return .status(204) }
      let number = count.increment()
      try await gate?.wait()
      return .json("\(number)", headers: headers)
    }
  }

  /// A loadable that is on screen and has loaded, if it can.
  func screen(lifetime: Duration? = nil) async -> Loadable<Int> {
    let loadable = lifetime.map { Loadable(number, on: queue, lifetime: $0) } ?? Loadable(number, on: queue)
    loadable.appear()
    await harness.settle()
    return loadable
  }
}
