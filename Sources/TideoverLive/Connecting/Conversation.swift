import Tideover

/// What server-sent events and WebSockets do differently. One lasts through all the connections of a ``Reconnector``.
protocol Conversation: Sendable {
  associatedtype Message: Sendable

  var inbox: Inbox<Message> { get }

  /// Changes an attempt's request, as to say where to resume. It throws if the request is not valid.
  func prepare(_ request: inout HTTPRequest) throws

  func makeReader(for connection: Connection) -> any ConnectionReader

  /// What the server has said about the next connection. It is asked once after each.
  func takeHints() -> Pacing.Hints

  /// There will be no more connections. `error` is nil if that is in good order.
  func finish(_ error: (any Error)?)
}

/// Takes in what one connection brings.
protocol ConnectionReader: BodySink {
  /// The open connection is over, and `ending` is all that is known of why. Returns what it really means.
  ///
  /// - Throws: A `RoutedFailure`, if the app has routed this kind of end to recovery.
  func ended(_ ending: Ending) throws -> Ending
}

extension ConnectionReader {
  var mayPause: Bool { true }
}
