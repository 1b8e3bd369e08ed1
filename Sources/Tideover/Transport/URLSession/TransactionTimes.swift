import Foundation
import TideoverSupport

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

/// The times in URLSession's metrics for one try at sending a request.
struct TransactionTimes: Sendable {
  var lookupStart: Date?
  var lookupEnd: Date?
  var connectStart: Date?
  /// URLSession counts the TLS handshake as part of connecting.
  var connectEnd: Date?
  var tlsStart: Date?
  var tlsEnd: Date?
  /// The name that ALPN has for the protocol, such as `h2`.
  var protocolName: String?
  var isReused: Bool?
  var receivedBytes: Int?

  /// Adds what only these can tell to what the transport has measured itself.
  func complete(_ metrics: inout TransportMetrics) {
    func between(_ start: Date?, _ end: Date?) -> Duration? {
      start.flatMap { end?.timeIntervalSince($0) }.map { Duration(clampingSeconds: $0) }
    }
    metrics.dns = between(lookupStart, lookupEnd)
    metrics.connect = between(connectStart, tlsStart ?? connectEnd)
    metrics.tls = between(tlsStart, tlsEnd)
    metrics.version = protocolName.map { ["h2": "HTTP/2", "h3": "HTTP/3"][$0] ?? $0.uppercased() }
    metrics.isConnectionReused = isReused
    metrics.receivedBytes = receivedBytes ?? metrics.receivedBytes
  }
}

#if canImport(Darwin)
extension TransactionTimes {
  init(_ metrics: URLSessionTaskTransactionMetrics) {
    self.init(
      lookupStart: metrics.domainLookupStartDate, lookupEnd: metrics.domainLookupEndDate,
      connectStart: metrics.connectStartDate, connectEnd: metrics.connectEndDate,
      tlsStart: metrics.secureConnectionStartDate, tlsEnd: metrics.secureConnectionEndDate,
      protocolName: metrics.networkProtocolName, isReused: metrics.isReusedConnection,
      receivedBytes: Int(clamping: metrics.countOfResponseBodyBytesReceived))
  }
}
#endif
