/// Sends each received push to the first handler that wants it.
///
/// ```swift
/// var router = PushRouter()
/// router.handle("story", as: Int.self) { id, _ in try await feed.show(story: id) }
/// router.handle(where: \.wakesApp) { _ in try await feed.refresh() }
/// ```
public struct PushRouter: Sendable {
  private var routes: [@Sendable (ReceivedPush) async throws -> Bool] = []

  /// Makes a router with no handlers.
  public init() {}

  /// Adds a handler for the pushes that have a custom value under `key`.
  public mutating func handle<Value: Decodable & Sendable>(
    _ key: String, as type: Value.Type, _ handler: @escaping @Sendable (Value, ReceivedPush) async throws -> Void
  ) {
    routes.append { push in
      guard let value = try push.value(key, as: Value.self) else { return false }
      try await handler(value, push)
      return true
    }
  }

  /// Adds a handler for the pushes that meet a condition.
  public mutating func handle(
    where matches: @escaping @Sendable (ReceivedPush) -> Bool,
    _ handler: @escaping @Sendable (ReceivedPush) async throws -> Void
  ) {
    routes.append { push in
      guard matches(push) else { return false }
      try await handler(push)
      return true
    }
  }

  /// Runs the push's handler, and returns whether it had one. It throws what that throws, or if its value is malformed.
  @discardableResult
  public func route(_ push: ReceivedPush) async throws -> Bool {
    for route in routes where try await route(push) { return true }
    return false
  }
}
