#if os(Linux)
import Foundation
import FoundationNetworking
import TestSupport
import Tideover

/// Small GETs against nginx, through a queue with its default recovery and a bearer token.
enum HTTPBenchmark {
  private static let count: Int = 20_000
  private static let width: Int = 64

  static func run() async throws {
    let server = try await ExternalServer.nginx()
    let store = MemoryCredentialStore(.bearer("benchmark-token", account: "benchmark"))
    let queue = CommandQueue(baseURL: server.url()) { configuration in
      configuration.maxConcurrentCommands = width
      configuration.authenticator = Authenticator(for: server.url(), store: store)
    }
    let configuration = URLSessionConfiguration.ephemeral
    configuration.httpMaximumConnectionsPerHost = width
    configuration.httpAdditionalHeaders = ["Authorization": "Bearer benchmark-token"]
    configuration.urlCache = nil
    let session = URLSession(configuration: configuration)
    let url = server.url().appendingPathComponent("1k")

    try await Comparison(title: "\(count) GETs of 1 KB, \(width) in flight, HTTP/1.1", unit: "Requests").run([
      .init(name: "Tideover") {
        try await Comparison.repeating(count, width: width) { _ in try await check(queue.run(Request<Data>.get("/1k")))
        }
      },
      .init(name: "URLSession") {
        try await Comparison.repeating(count, width: width) { _ in try await check(session.data(from: url).0) }
      },
    ])
    withExtendedLifetime(server) {}
  }

  private static func check(_ body: Data) throws {
    guard body.count == 1024 else { throw TestFailure("a reply had \(body.count) bytes") }
  }
}
#endif
