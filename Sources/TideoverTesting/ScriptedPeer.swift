import Foundation
import Tideover
import TideoverSupport

/// The server's end of one event stream or WebSocket, through all its connections, for a test to drive.
///
/// ```swift
/// let peer = ScriptedPeer()
/// let harness = Harness { _ in peer.accept() }
/// let socket = harness.makeQueue().webSocket("/chat")
/// peer.send("welcome")
/// peer.cut()
/// await harness.advance(by: .seconds(1))  // It has reconnected.
/// ```
///
/// What the test tells it to do happens in order, on the connection that is open or else on the next one. It answers pings
/// and a close by itself. Faults of the network are the ``Harness/link``'s.
public final class ScriptedPeer: Sendable {
  private enum Step {
    case send(SocketFrame)
    case cut
  }

  private struct State {
    var steps: ArraySlice<Step> = []
    var received: [SocketFrame] = []
    var connectionCount: Int = 0
    var openCount: Int = 0
    /// Resolved, and replaced, whenever a connection may have something to do.
    var news: Promise<Void> = Promise()
  }

  private let state: Locked<State> = Locked(State())

  /// Makes a peer with no connection.
  public init() {}

  /// The reply for a script to return, so that the request becomes a connection to this peer.
  ///
  /// - Parameter headers: Headers for the reply, such as `Sec-WebSocket-Protocol`.
  /// - Returns: A reply that a ``ScriptedTransport`` knows: the start of an event stream, or a WebSocket's handshake.
  public func accept(headers: HTTPHeaders = [:]) -> HTTPResponse {
    var response = HTTPResponse(status: 200, headers: headers)
    response.notes[ScriptedPeer.self] = self
    return response
  }

  /// Sends a text message. On an event stream it sends the text as it is, such as `"id: 7\ndata: hi\n\n"`.
  public func send(_ text: String) { add(.send(.text(text))) }

  /// Sends a binary message, or on an event stream exactly these bytes.
  public func send(_ data: Data) { add(.send(.binary(data))) }

  /// Ends the connection in good order. An event stream ignores the code and the reason.
  public func close(code: Int = 1000, reason: String = "") { add(.send(.close(code: code, reason: reason))) }

  /// Breaks the connection off.
  public func cut() { add(.cut) }

  /// How many connections it has accepted.
  public var connectionCount: Int { state.withLock { $0.connectionCount } }

  /// Whether the client has a connection open.
  public var isConnected: Bool { state.withLock { $0.openCount > 0 } }

  /// The text messages that have reached it, on all connections.
  public var receivedTexts: [String] { received.compactMap { if case .text(let text) = $0 { text } else { nil } } }

  /// The binary messages that have reached it, on all connections.
  public var receivedData: [Data] { received.compactMap { if case .binary(let data) = $0 { data } else { nil } } }

  /// The code and the reason of the last close frame that the app has sent with `close`.
  public var receivedClose: (code: Int, reason: String)? {
    for case .close(let code, let reason) in received.reversed() { return (code, reason) }
    return nil
  }

  private var received: [SocketFrame] { state.withLock { $0.received } }

  private func add(_ step: Step) {
    state.withLock { $0.steps.append(step) }
    wake()
  }

  private func wake() {
    let news = state.withLock { state in
      defer { state.news = Promise() }
      return state.news
    }
    news.succeed(())
  }

  // MARK: One connection

  /// Does a transport's part, and returns when the connection has ended.
  func serve(_ context: TransportContext, accepting reply: HTTPResponse) async throws -> HTTPResponse {
    var head = HTTPResponse(status: context.socket == nil ? reply.status : 101, headers: reply.headers)
    if context.socket == nil { head.headers["Content-Type"] = head.headers["Content-Type"] ?? "text/event-stream" }
    try await Crossing.current?.waitWhileSilent()
    guard let sink = context.sink, try sink.begin(head) else { return head }
    Crossing.current?.restartRule = context.reconnects ? .onNetworkChange : .never
    state.withLock { state in
      state.connectionCount += 1
      state.openCount += 1
    }
    defer { state.withLock { $0.openCount -= 1 } }
    let wake: @Sendable () -> Void = { [weak self] in self?.wake() }
    context.socket?.whenFramesWait(wake)
    let restoration = Crossing.current?.observeRestoration(wake)
    defer { restoration?.cancel() }
    try await withTaskCancellationHandler {
      try await converse(with: context.socket, sink, wake: wake)
    } onCancel: {
      wake()
    }
    return head
  }

  private func converse(
    with socket: (any SocketClient)?, _ sink: any ResponseSink, wake: @escaping @Sendable () -> Void
  )
    async throws
  {
    // What the client has written, and the link has not yet let through.
    var inTransit: [SocketFrame] = []
    // Pongs and the answer to a close. They go after whatever the test has told it to send.
    var answers: ArraySlice<SocketFrame> = []
    while true {
      let news = state.withLock { $0.news }
      guard !Task.isCancelled else { throw TransportError(.cancelled, stage: .replying) }
      let isSilent = Crossing.current?.isSilent == true
      if !isSilent {
        answers += receive(inTransit)
        inTransit = []
      }
      if !isSilent, !sink.pauses(until: wake), let step = takeStep() ?? answers.popFirst().map(Step.send) {
        guard try perform(step, with: socket, sink) else { return }
      } else if let frames = socket?.takeFrames(), !frames.isEmpty {
        inTransit += frames
        socket?.framesWritten()
      } else {
        try await news.value
      }
    }
  }

  private func takeStep() -> Step? { state.withLock { $0.steps.popFirst() } }

  /// Returns the frames that answer these.
  private func receive(_ frames: [SocketFrame]) -> [SocketFrame] {
    state.withLock { $0.received += frames }
    return frames.compactMap { frame in
      switch frame {
      case .ping(let number): .pong(number)
      case .close: frame
      case .text, .binary, .pong: nil
      }
    }
  }

  /// Returns whether the connection goes on.
  private func perform(_ step: Step, with socket: (any SocketClient)?, _ sink: any ResponseSink) throws -> Bool {
    guard case .send(let frame) = step else { throw TransportError(.connectionLost, stage: .replying) }
    var bytes = Data()
    if case .text(let text) = frame { bytes = Data(text.utf8) }
    if case .binary(let data) = frame { bytes = data }
    if let socket {
      guard bytes.count <= socket.maxMessageBytes else { throw TransportError.messageOverLimit(socket.maxMessageBytes) }
      socket.received([frame])
    } else {
      try bytes.withUnsafeBytes(sink.write)
    }
    if case .close = frame { return false }
    return true
  }
}
