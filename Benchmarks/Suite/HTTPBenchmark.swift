#if os(Linux)
import Foundation
import FoundationNetworking
import TestSupport
import Tideover

/// Small GETs, through a queue with its default recovery and a bearer token.
enum HTTPBenchmark {
  private struct Row: Codable {
    let id: Int
    let name: String
    let balance: Double
    let isOpen: Bool
  }

  static let width: Int = 64
  private static let count: Int = 20_000
  private static let token: String = "benchmark-token"

  static func queue(for server: URL, authority: URL? = nil) -> CommandQueue {
    CommandQueue(baseURL: server) { configuration in
      configuration.maxConcurrentCommands = width
      let store = MemoryCredentialStore(.bearer(token, account: "benchmark"))
      configuration.authenticator = Authenticator(for: server, store: store)
      if let authority { configuration.transport = SystemTransport { $0.authorityFile = authority } }
    }
  }

  static func throughput() async throws {
    let server = try await ExternalServer.nginx()
    let session = session()
    let url = server.url().appendingPathComponent("1k")
    // URLSession's long turn goes first, so that the other two run back to back.
    let title = "\(count) GETs of 1 KB, \(width) in flight, HTTP/1.1"
    let rates = try await Comparison(title: title, unit: "Requests").run([
      .init(name: "URLSession") {
        try await Comparison.repeating(count, width: width) { _ in try await check(session.data(from: url).0) }
      },
      tideover(queue(for: server.url())),
      c(url),
    ])
    print(String(format: "\nTideover has %.1f times URLSession's throughput.", zip(rates[1], rates[0]).map(/).median))
    withExtendedLifetime(server) {}
  }

  static func http2() async throws {
    let server = try await ExternalServer.nghttpd()
    try await Comparison(title: "\(count) GETs of 1 KB, \(width) in flight, HTTP/2 over TLS", unit: "Requests").run([
      tideover(queue(for: server.url("https"), authority: server.authority)),
      c(server.url("https").appendingPathComponent("1k"), authority: server.authority),
    ])
    withExtendedLifetime(server) {}
  }

  static func json() async throws {
    let server = try await ExternalServer.nginx()
    let rows = (0..<16).map { Row(id: $0, name: "Account \($0)", balance: 1234.5, isOpen: true) }
    try server.folder.write("www/rows", JSONEncoder().encode(rows))
    let queue = queue(for: server.url())
    let session = session()
    let url = server.url().appendingPathComponent("rows")
    let decoder = JSONDecoder()
    func contender(_ name: String, _ fetch: @escaping @Sendable () async throws -> [Row]) -> Comparison.Contender {
      .init(name: name) {
        try await Comparison.repeating(count, width: width) { _ in
          guard try await fetch().count == rows.count else { throw TestFailure("rows are missing") }
        }
      }
    }
    try await Comparison(
      title: "\(count) GETs of 1 KB of JSON, decoded, \(width) in flight", unit: "Requests", rounds: 3
    ).run([
      contender("Tideover") { try await queue.run(Request<[Row]>.get("/rows")) },
      contender("URLSession") { try await decoder.decode([Row].self, from: session.data(from: url).0) },
    ])
    withExtendedLifetime(server) {}
  }

  static func latency() async throws {
    let server = try await ExternalServer.nginx()
    let queue = queue(for: server.url())
    let session = session()
    let url = server.url().appendingPathComponent("1k")
    let peer = CClient(width: 1, headers: ["Authorization: Bearer \(token)"])
    let count = 3000
    func timing(_ fetch: @escaping @Sendable () async throws -> Data) async throws -> [Double] {
      // Away from the main actor, which would add two hops to each request.
      try await Task.detached {
        var seconds: [Double] = []
        for _ in 0..<count {
          let start = ContinuousClock.now
          try await check(fetch())
          seconds.append((ContinuousClock.now - start).seconds)
        }
        return seconds
      }.value
    }
    let contenders: [(name: String, run: () async throws -> [Double])] = [
      ("Tideover", { try await timing { try await queue.run(Request<Data>.get("/1k")) } }),
      ("URLSession", { try await timing { try await session.data(from: url).0 } }),
      ("C", { try await peer.run(url.absoluteString, count: count, size: 1024) }),
    ]
    var (medians, cpu): ([[Double]], [[Double]]) = ([[], [], []], [[], [], []])
    for _ in 0..<7 {
      for (index, contender) in contenders.enumerated() {
        let before = Comparison.cpuSeconds
        medians[index].append(try await contender.run().median * 1e6)
        cpu[index].append((Comparison.cpuSeconds - before) / Double(count) * 1e6)
      }
    }
    print("\n\(count) GETs of 1 KB, one at a time\n")
    print("| | Median latency | Range | CPU each | Ratio |\n|---|---|---|---|---|")
    for (index, own) in medians.enumerated() {
      let figures = String(
        format: "%.0f µs | %.0f to %.0f | %.0f µs | %.2f", own.median, own.min() ?? 0, own.max() ?? 0,
        cpu[index].median, zip(own, medians[2]).map(/).median)
      print("| \(contenders[index].name) | \(figures) |")
    }
    withExtendedLifetime(server) {}
  }

  private static func tideover(_ queue: CommandQueue) -> Comparison.Contender {
    .init(name: "Tideover") {
      try await Comparison.repeating(count, width: width) { _ in try await check(queue.run(Request<Data>.get("/1k"))) }
    }
  }

  private static func c(_ url: URL, authority: URL? = nil) -> Comparison.Contender {
    let peer = CClient(width: width, authority: authority, headers: ["Authorization: Bearer \(token)"])
    return .init(name: "C") { try await peer.run(url.absoluteString, count: count, size: 1024).count }
  }

  private static func session() -> URLSession {
    let configuration = URLSessionConfiguration.ephemeral
    configuration.httpMaximumConnectionsPerHost = width
    configuration.httpAdditionalHeaders = ["Authorization": "Bearer \(token)"]
    configuration.urlCache = nil
    return URLSession(configuration: configuration)
  }

  private static func check(_ body: Data) throws {
    guard body.count == 1024 else { throw TestFailure("a reply had \(body.count) bytes") }
  }
}
#endif
