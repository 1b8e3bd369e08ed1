/// What is known about whether a failed command's request took effect.
public struct Delivery: Sendable, Hashable, CustomStringConvertible {
  /// The delivery's name.
  public let description: String

  package init(description: String) { self.description = description }

  /// No byte of the request left, so it certainly did not.
  public static let notSent: Delivery = Delivery(description: "notSent")
  /// The server said no, so it certainly did not.
  public static let refused: Delivery = Delivery(description: "refused")
  /// It may have.
  public static let unknown: Delivery = Delivery(description: "unknown")
  /// It did, but the reply that held the command's output is lost.
  public static let applied: Delivery = Delivery(description: "applied")
}
