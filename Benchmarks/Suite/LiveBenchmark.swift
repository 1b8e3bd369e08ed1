#if os(Linux)
import Foundation
import TestSupport
import Tideover
import TideoverLive
import TideoverSupport

/// Small events and messages beside Python's clients, and what an idle connection costs.
enum LiveBenchmark {
  private static let count: Int = 300_000
  private static let script: String = "live_benchmark.py"
  /// In seconds. The server sends a heartbeat every five.
  private static let idleTime: Int = 30

  static func run() async throws {
    let server = try await ExternalServer.python(script)
    let queue = CommandQueue(baseURL: server.url())
    try await compare("events", peer: "httpx-sse", on: server) { queue.eventStream("/\(count)").makeAsyncIterator() }
    try await compare("socket", peer: "websockets", on: server) { queue.webSocket("/\(count)").makeAsyncIterator() }

    print("\nWake-ups in \(idleTime) idle seconds\n\n| Open | Wake-ups |\n|---|---|")
    try await watchIdle("Nothing", holding: ())
    let silent =
      [
        queue.eventStream("/1") { $0.idleTimeout = .seconds(600) },
        queue.webSocket("/1") { $0.idleTimeout = .seconds(600) },
      ] as [any Sendable]
    try await watchIdle("One of each kind, with no heartbeat", holding: silent)
    try await watchIdle("Those, and an event stream with a heartbeat", holding: (silent, queue.eventStream("/0")))
    try await watchIdle("Those, and a WebSocket with a heartbeat", holding: (silent, queue.webSocket("/0")))
    withExtendedLifetime(server) {}
  }

  private static func compare<Message>(
    _ kind: String, peer: String, on server: ExternalServer, open: @escaping () -> LiveIterator<Message>
  ) async throws {
    func read() async throws -> Int {
      var updates = open()
      for _ in 0..<count where try await updates.next()?.message == nil { throw TestFailure("the connection broke") }
      return count
    }
    // The server makes its bytes for the first request.
    _ = try await read()
    let command = ExternalServer.pythonCommand(script)
    var peerSeconds: Double?
    let unit = kind == "events" ? "Events" : "Messages"
    try await Comparison(title: "\(count) \(unit.lowercased()) of about 50 bytes", unit: unit).run([
      .init(name: "Tideover", run: read),
      .init(name: peer, ownSeconds: { peerSeconds }) {
        let output = try await Child.output(of: command + [kind, "\(server.url())/\(count)", "\(count)"])
        peerSeconds = Double(output.trimmingCharacters(in: .newlines))
        return count
      },
    ])
  }

  /// Counts how often any thread of this process, but the one that counts, was woken.
  private static func watchIdle(_ name: String, holding connection: some Sendable) async throws {
    let count = try await onBlockingThread {
      // Until then, the alarms that opening it has set ring once more.
      Thread.sleep(forTimeInterval: 7.5)
      let before = otherThreadsWakeUps
      Thread.sleep(forTimeInterval: Double(idleTime))
      return otherThreadsWakeUps - before
    }
    print("| \(name) | \(count) |")
    withExtendedLifetime(connection) {}
  }

  private static var otherThreadsWakeUps: Int {
    // RUSAGE_SELF and RUSAGE_THREAD. A voluntary switch is a thread going to sleep, which it does once for each wake-up.
    let switches = [0, 1].map { who in
      var usage = rusage()
      getrusage(.init(who), &usage)
      return usage.ru_nvcsw
    }
    return switches[0] - switches[1]
  }
}
#endif
