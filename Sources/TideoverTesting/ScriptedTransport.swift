import Foundation
import Tideover
import TideoverSupport

/// A transport that answers from a function. What it returns or throws goes through the real checks and recovery.
public final class ScriptedTransport: Transport {
  /// Returns a response, or throws a `TransportError` such as `.refused` or `.lostReply`.
  public typealias Script = @Sendable (HTTPRequest) async throws -> HTTPResponse

  private let current: Locked<Script>
  private let log: Locked<[HTTPRequest]> = Locked([])

  /// Makes a transport that runs `script` for each request.
  public init(_ script: @escaping Script = { _ in HTTPResponse(status: 200) }) { current = Locked(script) }

  /// Replaces the script for later requests.
  public func script(_ script: @escaping Script) { current.exchange(script) }

  /// Every request so far, including those that the script failed as not sent.
  public var requests: [HTTPRequest] { log.current }

  /// Never returns, like a server that does not reply; it throws when the attempt is cancelled or times out.
  public static func stall() async throws -> HTTPResponse {
    try await Gate().wait()
    throw CancellationError()
  }

  /// Runs the script.
  public func send(_ context: TransportContext) async throws -> HTTPResponse {
    guard !Task.isCancelled else { throw TransportError(.cancelled, stage: .notSent) }
    log.withLock { $0.append(context.request) }
    let response = try await current.current(context.request)
    if let peer = response.notes[ScriptedPeer.self] { return try await peer.serve(context, accepting: response) }
    guard context.sink != nil || response.body.count <= context.maxBodyBytes else {
      throw TransportError.overLimit("body", context.maxBodyBytes)
    }
    return response
  }
}

extension TransportError {
  /// The device has no network, and nothing was sent.
  public static let offline: TransportError = TransportError(.noNetwork, stage: .notSent)
  /// The server is not listening, and nothing was sent.
  public static let refused: TransportError = TransportError(.refused, stage: .notSent)
  /// The request was sent, and the connection closed with no reply.
  public static let lostReply: TransportError = TransportError(.connectionLost, stage: .sent)
}

extension HTTPResponse {
  /// A response whose body is the given JSON text.
  public static func json(_ text: String, status: Int = 200, headers: HTTPHeaders = [:]) -> HTTPResponse {
    var headers = headers
    headers["Content-Type"] = headers["Content-Type"] ?? "application/json"
    return HTTPResponse(status: status, headers: headers, body: Data(text.utf8))
  }
}
