import Tideover

/// What the reader of a live connection gets next. There will never be a third case, so a `switch` needs no default.
///
/// ```swift
/// for try await update in stream {
///   switch update {
///   case .message(let event): show(event.data)
///   case .reconnected: await reload()
///   }
/// }
/// ```
public enum LiveUpdate<Message: Sendable>: Sendable {
  /// An event or a message from the server.
  case message(Message)
  /// A new connection has replaced the last one. What the server sent in between may be missing.
  case reconnected

  /// The message, or nil for a reconnection.
  public var message: Message? { if case .message(let message) = self { message } else { nil } }
}

extension LiveUpdate: Equatable where Message: Equatable {}

/// A message that was decoded from JSON, or the `payload` failure that says why it could not be.
public typealias DecodedUpdate<Value: Sendable> = LiveUpdate<Result<Value, CommandFailure>>

extension LiveUpdate {
  func map<Other>(_ transform: (Message) -> Other) -> LiveUpdate<Other> {
    message.map { .message(transform($0)) } ?? .reconnected
  }
}
