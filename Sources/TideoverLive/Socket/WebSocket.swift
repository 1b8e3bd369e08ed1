import Foundation
import Tideover
import TideoverSupport

/// A WebSocket that reconnects by itself. Cancelling its reader, or dropping it, closes the connection.
///
/// ```swift
/// let socket = queue.webSocket("/chat") { $0.onOpen = { try await $0.send("join lobby") } }
/// try await socket.send("Hello")
/// for try await update in socket {
///   if let text = update.message?.text { show(text) }
/// }
/// ```
public struct WebSocket: AsyncSequence, Sendable {
  /// How a socket is opened, watched and closed.
  public struct Options: Sendable {
    /// The options of the command that opens each connection. Its deadline is for the socket as a whole, and its timeout
    /// ends when a connection is open.
    public var command: CommandOptions = CommandOptions()
    /// Headers for the handshake, beside the queue's own and its credentials.
    public var headers: HTTPHeaders = [:]
    /// The subprotocols to offer, the preferred one first. ``SocketOpening/subprotocol`` is the server's choice.
    public var subprotocols: [String] = []
    /// How long a silent connection is trusted before it is replaced; nil is for ever. A ping is sent halfway through.
    public var idleTimeout: Duration? = .seconds(60)
    /// The limit for one message from the server. Past it the socket fails as `tooLarge`.
    public var maxMessageBytes: Int = 16 << 20
    /// The limit for all the messages that wait to be sent. One more fails as `tooLarge`, unless it is alone.
    public var maxWaitingBytes: Int = 16 << 20
    /// What to do when the server closes with a code. One that is not listed reconnects.
    public var closeActions: [CloseCode: CloseAction] = [
      .normal: .finish, .protocolError: .fail, .policyViolation: .fail,
    ]
    /// Runs first on each connection, as for subscribing again. Waiting messages are sent when it has returned.
    ///
    /// It is cancelled if the connection ends. If it throws while that is open, the socket fails.
    public var onOpen: (@Sendable (SocketOpening) async throws -> Void)?
  }

  /// How long `close` lets the waiting messages, and the server's answer, take.
  private static let maxClosingTime: Duration = .seconds(5)
  /// A close frame has 125 bytes, of which the code takes two.
  private static let maxReasonBytes: Int = 123

  private let reconnector: Reconnector<SocketConversation>
  private let lifetime: Registration

  fileprivate init(_ url: String, options: Options, queue: CommandQueue) {
    let request = HTTPRequest(.get, Self.httpURL(for: url), headers: options.headers)
    var options = options
    let offered = request.headers["Sec-WebSocket-Protocol"]?.split(separator: ",").map(\.withoutBlanks)
    options.subprotocols += offered ?? []
    var command = options.command
    command.acceptedStatuses = [101]
    command.isRepeatable = nil
    let conversation = SocketConversation(options, coder: queue.configuration.coder)
    reconnector = Reconnector(conversation, request: request, options: command, queue: queue)
    lifetime = reconnector.start()
  }

  /// Whether it is connecting, open, waiting or closed at this moment.
  public var state: LiveState { reconnector.liveState }

  /// The state now and after each change, until it is closed.
  public var states: AsyncStream<LiveState> { reconnector.liveStates }

  /// Makes an iterator, which keeps the socket open for as long as it lives.
  public func makeAsyncIterator() -> LiveIterator<SocketMessage> {
    LiveIterator(inbox: reconnector.conversation.inbox, lifetime: lifetime)
  }

  /// The same updates, with each message decoded as JSON by the queue's decoder.
  ///
  /// A message that does not decode becomes a failure in its place, and the socket goes on.
  public func decoding<Value: Decodable & Sendable>(_ type: Value.Type) -> AsyncMapSequence<Self, DecodedUpdate<Value>>
  {
    let coder = reconnector.conversation.coder
    return map { update in update.map { coder.decode(Value.self, fromMessage: $0.data) } }
  }

  /// Queues a message at once. Messages leave in the order of these calls, and wait while there is no connection.
  ///
  /// - Returns: The message's handle, which tells what became of it.
  @discardableResult
  public func submit(_ message: SocketMessage) -> OutgoingMessage { reconnector.conversation.outgoing.add(message) }

  /// Queues a message, and returns when it has been written to a connection. It is never sent a second time.
  ///
  /// - Returns: The message's handle. Call ``OutgoingMessage/confirm()`` on it to learn whether it has arrived.
  /// - Throws: As ``OutgoingMessage/waitUntilSent()`` does.
  @discardableResult
  public func send(_ message: SocketMessage) async throws -> OutgoingMessage {
    try Task.checkCancellation()
    let outgoing = submit(message)
    try await outgoing.waitUntilSent()
    return withExtendedLifetime(lifetime) { outgoing }
  }

  /// Like ``send(_:)``, for a value as JSON in a text message, encoded by the queue's encoder.
  @discardableResult
  public func send(json value: some Encodable) async throws -> OutgoingMessage {
    try await send(SocketMessage(json: value, coder: reconnector.conversation.coder))
  }

  /// Sends the messages that wait and then a close frame, and returns when the server has answered, or after 5 seconds.
  ///
  /// The reader's loop ends, without the unread messages. With no open connection, waiting messages fail as not sent.
  ///
  /// - Parameters:
  ///   - code: Why it is closed. One that RFC 6455 does not allow in a frame goes as ``CloseCode/normal``.
  ///   - reason: Words for the server's log, which are cut to the 123 bytes that a close frame has room for.
  public func close(code: CloseCode = .normal, reason: String = "") async {
    var words = reason.unicodeScalars.prefix(Self.maxReasonBytes)
    while String(words).utf8.count > Self.maxReasonBytes { words.removeLast() }
    reconnector.stop(.finished, waitsForServer: true)
    reconnector.conversation.close(with: .close(code: (code.isValid ? code : .normal).rawValue, reason: String(words)))
    let clock = reconnector.queue.recovery.clock
    let alarm = clock.schedule(at: clock.now + Self.maxClosingTime) { [reconnector] in reconnector.stop(.finished) }
    await reconnector.waitForEnd()
    withExtendedLifetime((alarm, lifetime)) {}
  }

  /// For credentials, cookies and incidents, `ws` and `wss` are the same origins as `http` and `https`.
  private static func httpURL(for url: String) -> String {
    let start = url.prefix("wss:".count).lowercased()
    return start.hasPrefix("ws:") || start == "wss:" ? "http" + url.dropFirst("ws".count) : url
  }
}

extension CommandQueue {
  /// Opens a WebSocket, with this queue's sign-in and recovery. It begins to connect at once.
  ///
  /// - Parameters:
  ///   - url: A `ws` or `wss` URL, the same with `http` or `https`, or a path under the queue's base URL.
  ///   - configure: Changes the default options.
  /// - Returns: The socket, which stays open for as long as it or one of its iterators lives.
  public func webSocket(_ url: String, configure: (inout WebSocket.Options) -> Void = { _ in }) -> WebSocket {
    var options = WebSocket.Options()
    configure(&options)
    return WebSocket(url, options: options, queue: self)
  }
}
