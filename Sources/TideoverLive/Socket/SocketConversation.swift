import Tideover
import TideoverSupport

/// What one WebSocket keeps through all its connections: the messages each way, and the app's wish to close.
final class SocketConversation: Conversation {
  let inbox: Inbox<SocketMessage> = Inbox { $0.byteCount }
  let outgoing: SendQueue
  let options: WebSocket.Options
  let coder: Coder

  private let state: Locked<(closeFrame: SocketFrame?, wake: (@Sendable () -> Void)?)> = Locked((nil, nil))

  init(_ options: WebSocket.Options, coder: Coder) {
    self.options = options
    self.coder = coder
    outgoing = SendQueue(maxBytes: options.maxWaitingBytes)
  }

  /// The frame to send after the last message, once the app has asked to close.
  var closeFrame: SocketFrame? { state.withLock { $0.closeFrame } }

  /// Sets what tells the open connection that there is something to send.
  func whenFramesWait(_ wake: @escaping @Sendable () -> Void) {
    state.withLock { $0.wake = wake }
    outgoing.whenAdded(wake)
  }

  func close(with frame: SocketFrame) {
    outgoing.refuseMore(.connectionClosed)
    let wake = state.withLock { state in
      state.closeFrame = state.closeFrame ?? frame
      return state.wake
    }
    wake?()
  }

  func prepare(_ request: inout HTTPRequest) throws {
    guard options.subprotocols.allSatisfy({ $0.withBytes(\.isToken) }) else {
      throw InvalidRequest(
        "A subprotocol's name is empty, or holds a space, a comma or another character that it may not.")
    }
    if !options.subprotocols.isEmpty {
      request.headers["Sec-WebSocket-Protocol"] = options.subprotocols.joined(separator: ", ")
    }
  }

  func makeReader(for connection: Connection) -> any ConnectionReader { SocketReader(connection, conversation: self) }

  func takeHints() -> Pacing.Hints { Pacing.Hints() }

  func finish(_ error: (any Error)?) { outgoing.end(error as? CommandFailure ?? .connectionClosed) }
}
