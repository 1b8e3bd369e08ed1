#if os(Linux)
import Foundation
import TestSupport
import Tideover
import TideoverTesting

/// What very many commands cost, and what waiting costs.
enum ScaleBenchmark {
  /// Answers at once while its monitor is online, and counts its attempts.
  private struct Switch: Transport {
    let network: FakeConnectivity = FakeConnectivity(.offline)
    let attempts: Locked<Int> = Locked(0)

    func send(_ context: TransportContext) throws -> HTTPResponse {
      attempts.increment()
      guard network.status.isOnline else { throw TransportError.offline }
      return .ok
    }

    func makeQueue() -> CommandQueue {
      CommandQueue(baseURL: Harness.baseURL) { configuration in
        configuration.recovery = RecoveryCenter { $0.connectivity = network }
        configuration.recovery?.listen(for: .offline) { _ in .keepWaiting }
        configuration.transport = self
      }
    }
  }

  private static let counts: [Int] = [10_000, 100_000]

  static func run() async throws {
    let server = try await ExternalServer.nginx()
    var seconds: [String: [[Double]]] = [:]
    var peaks: [Double] = []
    for _ in 0..<5 {
      for (index, count) in counts.enumerated() {
        let burst = try await Isolated.measure("burst", server.url().absoluteString, "\(count)")
        if index == 1 { peaks.append(burst.peakMegabytes) }
        for (name, time) in try await parking(count) + [("Submit at once, to nginx", burst.seconds)] {
          seconds[name, default: [[], []]][index].append(time)
        }
      }
    }
    print("\nMany commands\n\n| | 10,000 | 100,000 | Ratio |\n|---|---|---|---|")
    for (name, samples) in seconds.sorted(by: { $0.key < $1.key }) {
      let (few, many) = (samples[0].sorted()[2], samples[1].sorted()[2])
      print("| \(name) | " + String(format: "%.0f ms | %.0f ms | %.1f |", few * 1000, many * 1000, many / few))
    }
    print(String(format: "\nSubmitting 100,000 at once peaks at %.0f MB.", peaks.sorted()[2]))
    try await waiting(server.url())
    withExtendedLifetime(server) {}
  }

  /// The queue is paused while they are submitted, so that all of them really are waiting at once.
  static func burst(_ arguments: [String]) async throws {
    guard let url = URL(string: arguments[0]), let count = Int(arguments[1]) else { throw TestFailure("bad job") }
    let (queue, succeeded) = (HTTPBenchmark.queue(for: url), Locked(0))
    let request = Request<Data>.get("/1k").validating { if $0.count == 1024 { succeeded.increment() } }
    queue.pause()
    for _ in 0..<count { queue.submit(request) }
    queue.resume()
    try await eventually(within: .seconds(300)) { queue.activityCount == 0 }
    guard succeeded.current == count else { throw TestFailure("only \(succeeded.current) succeeded") }
  }

  private static func parking(_ count: Int) async throws -> [(String, Double)] {
    let transport = Switch()
    let queue = transport.makeQueue()
    var times: [(String, Double)] = []
    func time(_ name: String, _ body: () async throws -> Void) async throws {
      let start = ContinuousClock.now
      try await body()
      times.append((name, (ContinuousClock.now - start).seconds))
    }
    var handles: [CommandHandle<Data>] = []
    try await time("Park") { handles = queue.submit(count) { _ in .get("/rows") } }
    try await time("Cancel, one by one") { for handle in handles { handle.cancel() } }
    handles = queue.submit(count) { _ in .get("/rows") }
    try await time("Resume") {
      transport.network.status = NetworkStatus(interface: .wifi)
      _ = try await handles.last?.value
    }
    try await handles.allSucceed()
    return times
  }

  /// Counts how often any thread of the process is woken in 15 s.
  private static func waiting(_ server: URL) async throws {
    func wakeUps() async throws -> Int {
      // Long enough for the dispatch pool's spare threads to end, and for the last attempt's alarm to ring.
      try await Task.sleep(for: .seconds(22))
      var (before, after) = (rusage(), rusage())
      getrusage(.init(0), &before)
      sleep(15)
      getrusage(.init(0), &after)
      return after.ru_nvcsw - before.ru_nvcsw - 1
    }
    let queue = HTTPBenchmark.queue(for: server)
    try await queue.run(Request<Data>.get("/1k"))
    print("\nIdle with a connection open, the process is woken \(try await wakeUps()) times in 15 s.")
    let transport = Switch()
    let parked = transport.makeQueue()
    _ = parked.submit(10_000) { _ in .get("/rows") }
    print("With 10,000 commands parked offline and a probe every 1.5 to 3 s, it is woken \(try await wakeUps()) times.")
    parked.cancelAll()
    withExtendedLifetime(queue) {}
  }
}
#endif
