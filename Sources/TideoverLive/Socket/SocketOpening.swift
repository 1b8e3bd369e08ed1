import Tideover
import TideoverSupport

/// A connection that has just opened, as ``WebSocket/Options/onOpen`` sees it.
///
/// What is sent here goes before the messages that were waiting, and only on this connection.
public struct SocketOpening: Sendable {
  /// The server's reply to the handshake.
  public let response: HTTPResponse
  /// What the handshake was authorized with, for a server that wants the token in a first message too.
  ///
  /// It is nil if the socket needs no sign-in, or was redirected to another origin.
  public let credentials: Credentials?

  let outgoing: SendQueue
  let incoming: Inbox<SocketMessage>
  let coder: Coder

  /// The subprotocol that the server has chosen, if any.
  public var subprotocol: String? { response.headers["Sec-WebSocket-Protocol"] }

  /// Sends a message, and returns when it has been written. It throws if the connection ends first.
  public func send(_ message: SocketMessage) async throws { try await outgoing.add(message).waitUntilSent() }

  /// Sends a value as JSON in a text message, encoded by the queue's encoder.
  public func send(json value: some Encodable) async throws { try await send(SocketMessage(json: value, coder: coder)) }

  /// Waits for this connection's next message, such as the acknowledgement of a subscription.
  ///
  /// The socket's reader gets that message as well. This throws if the connection ends first.
  public func receive() async throws -> SocketMessage {
    let update = try await withTaskCancellationHandler {
      try await incoming.next()
    } onCancel: {
      incoming.finish(.failure(CancellationError()))
    }
    guard let message = update?.message else { throw CancellationError() }
    return message
  }
}
