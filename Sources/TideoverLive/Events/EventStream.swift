import Foundation
import Tideover

/// Server-sent events, through any number of reconnections. Cancelling its reader, or dropping it, closes the connection.
///
/// ```swift
/// for try await update in queue.eventStream("/prices") {
///   if let event = update.message { show(event.data) }
/// }
/// ```
public struct EventStream: AsyncSequence, Sendable {
  /// How a stream is opened and watched.
  public struct Options: Sendable {
    /// The options of the command that opens each connection. Its deadline is for the stream as a whole, and its timeout
    /// ends when a connection is open.
    public var command: CommandOptions = CommandOptions()
    /// Where to resume, as from an earlier launch. By default it is the request's `Last-Event-ID` header, if it has one.
    public var lastEventID: String?
    /// How long a silent connection is trusted before it is replaced; nil is for ever. A comment is not silence.
    public var idleTimeout: Duration? = .seconds(60)
    /// The limit for one event's data, and for any other line. Past it the stream fails as `tooLarge`.
    public var maxMessageBytes: Int = 16 << 20
  }

  let reconnector: Reconnector<EventConversation>
  private let lifetime: Registration

  fileprivate init(_ request: HTTPRequest, options: Options, queue: CommandQueue) {
    var request = request
    // A small compressed piece can inflate to any size, which back-pressure could not hold off.
    let usual: HTTPHeaders = [
      "Accept": "text/event-stream", "Accept-Encoding": "identity", "Cache-Control": "no-cache",
    ]
    request.headers.addMissing(from: usual)
    var command = options.command
    let isWrite = command.isWrite(request.method)
    if request.method == .get { command.acceptedStatuses = [200, 204] }
    reconnector = Reconnector(
      EventConversation(options, isWrite: isWrite), request: request, options: command, queue: queue)
    lifetime = reconnector.start()
  }

  /// Whether it is connecting, open, waiting or closed at this moment.
  public var state: LiveState { reconnector.liveState }

  /// The state now and after each change, until it is closed.
  public var states: AsyncStream<LiveState> { reconnector.liveStates }

  /// Makes an iterator, which keeps the stream open for as long as it lives.
  public func makeAsyncIterator() -> LiveIterator<ServerEvent> {
    LiveIterator(inbox: reconnector.conversation.inbox, lifetime: lifetime)
  }

  /// The same updates, with each event's data decoded as JSON by the queue's decoder.
  ///
  /// An event that does not decode becomes a failure in its place, and the stream goes on.
  public func decoding<Value: Decodable & Sendable>(_ type: Value.Type) -> AsyncMapSequence<Self, DecodedUpdate<Value>>
  {
    let coder = reconnector.queue.configuration.coder
    return map { update in update.map { coder.decode(Value.self, fromMessage: Data($0.data.utf8)) } }
  }

  /// Decodes one event's data as ``decoding(_:)`` does, for a stream whose events differ by type or whose ids you need.
  ///
  /// - Throws: A `payload` failure that says what is wrong.
  public func decode<Value: Decodable>(_ type: Value.Type, from event: ServerEvent) throws -> Value {
    try reconnector.queue.configuration.coder.decode(type, fromMessage: Data(event.data.utf8)).get()
  }

  /// Ends the stream, and returns when its connection is closed. The reader's loop ends, without the unread events.
  public func close() async {
    reconnector.stop(.finished)
    await reconnector.waitForEnd()
  }
}

extension CommandQueue {
  /// Opens a stream of server-sent events, with this queue's sign-in and recovery. It begins to connect at once.
  ///
  /// A read reconnects by itself, and resumes with `Last-Event-ID`, until the server answers 204. A write, such as a POST
  /// that streams its reply, is never sent again once that has begun: its stream ends with the reply, or throws if cut.
  ///
  /// - Parameters:
  ///   - request: What to send. Its URL may be a path under the queue's base URL.
  ///   - configure: Changes the default options.
  /// - Returns: The stream, which stays open for as long as it or one of its iterators lives.
  public func eventStream(_ request: HTTPRequest, configure: (inout EventStream.Options) -> Void = { _ in })
    -> EventStream
  {
    var options = EventStream.Options(lastEventID: request.headers["Last-Event-ID"])
    configure(&options)
    return EventStream(request, options: options, queue: self)
  }

  /// Opens a stream of server-sent events with a GET of a URL, or of a path under the queue's base URL.
  public func eventStream(_ url: String, configure: (inout EventStream.Options) -> Void = { _ in }) -> EventStream {
    eventStream(HTTPRequest(.get, url), configure: configure)
  }
}
