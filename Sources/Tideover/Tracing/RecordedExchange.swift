import Foundation

/// One request as it went to the transport, and what came back. It still holds its secrets.
struct RecordedExchange: Sendable {
  var command: Int
  var attempt: Int
  var timeInQueue: Duration
  var started: Date
  var duration: Duration = .zero
  var request: HTTPRequest
  var response: HTTPResponse?
  /// Why there is no response.
  var problem: String?
  var metrics: TransportMetrics = TransportMetrics()
  /// Text that is known to be secret, wherever it stands.
  var secrets: [String]
  /// Whether it is a login, a refresh or a revocation, whose bodies are nearly all secret.
  var isSignIn: Bool
}
