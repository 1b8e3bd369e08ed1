import Foundation
import TideoverSupport

#if canImport(os)
import os
#endif

/// Tells of each request with its status and timings, each wait with its reason, and each result, one line at a time.
///
/// ```swift
/// let queue = CommandQueue(baseURL: api) { $0.log = TrafficLog { print($0) } }
/// ```
///
/// A line holds no header, no body and no value from a query.
public struct TrafficLog: Sendable {
  private let write: @Sendable (String) -> Void

  /// Makes a log that calls `write`, on any thread. Commands wait for it, so it should be quick.
  public init(_ write: @escaping @Sendable (String) -> Void) { self.write = write }

  #if canImport(os)
  /// Makes a log that writes to the system's, at the level `info`.
  public init(_ logger: Logger) { write = { logger.info("\($0, privacy: .public)") } }
  #endif

  func note(_ text: String, command: Int) { write((command < 0 ? "probe " : "#\(command) ") + text.fitToShow) }

  /// A failure's message is left out, since it can quote the server, and so a secret.
  func noteResult(_ error: (any Error)?, command: Int) {
    guard let error else { return note("succeeded", command: command) }
    guard let failure = error as? CommandFailure else { return note("was cancelled", command: command) }
    note("failed: \(failure.kind), delivery \(failure.delivery)", command: command)
  }

  func record(_ exchange: RecordedExchange) {
    var redaction = Redaction(exchange, extraNames: [])
    for field in exchange.request.headers.fields { _ = redaction.requestHeader(field) }
    let url = redaction.url(exchange.request.url)
    let result = exchange.response.map { "\($0.status)" } ?? redaction.text(exchange.problem ?? "")
    let metrics = exchange.metrics
    let times = [
      ("queue", exchange.timeInQueue), ("dns", metrics.dns), ("connect", metrics.connect), ("tls", metrics.tls),
      ("first byte", metrics.firstByte), ("total", exchange.duration),
    ]
    let facts = [
      metrics.sentBytes.map { "\($0) B sent" }, metrics.receivedBytes.map { "\($0) B received" }, metrics.version,
      metrics.isConnectionReused.map { $0 ? "reused connection" : "new connection" },
    ]
    let details = times.map { name, time in time.map { "\(name) \(String(format: "%.1f", $0.seconds * 1000)) ms" } }
    let summary = (details + facts).compactMap { $0 }.joined(separator: ", ")
    let request = "\(exchange.request.method) \(url.prefix(200))"
    note("attempt \(exchange.attempt): \(request) -> \(result) (\(summary))", command: exchange.command)
  }
}
