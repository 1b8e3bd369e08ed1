/// A refusal that the server states in the body. A custom decoder may throw one too.
public struct ApplicationError: Error, Sendable, Hashable {
  /// The server's code, as text even if it sent a number.
  public let code: String?
  /// The server's messages.
  public let messages: [String]

  /// Makes an error.
  public init(code: String?, messages: [String] = []) {
    self.code = code
    self.messages = messages
  }

  var words: String? { messages.allSatisfy(\.isEmpty) ? nil : messages.joined(separator: " ") }
}
