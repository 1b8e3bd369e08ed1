import Foundation

/// A finished command and its result.
public struct Completion<C: Command>: Sendable {
  /// The handle's id.
  public let id: Int
  /// The command.
  public let command: C
  /// Its output, or a ``CommandFailure`` or `CancellationError`.
  public let result: Result<C.Output, any Error>
}

extension Completion {
  /// The completion in a notification, if it is about a command of this type.
  public init?(_ notification: Notification) {
    guard let completion = notification.userInfo?[Self.key] as? Completion else { return nil }
    self = completion
  }

  static var key: String { "completion" }
}

extension Command {
  /// The name under which a queue that has a notification center posts this type's completions.
  public static var completionNotification: Notification.Name {
    Notification.Name("Tideover.completed." + String(reflecting: self))
  }
}
