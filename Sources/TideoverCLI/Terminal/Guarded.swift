import Foundation

/// A value behind a lock.
///
/// `@unchecked Sendable`: every access to `value` holds `lock`.
final class Guarded<Value>: @unchecked Sendable {
  private let lock: NSLock = NSLock()
  private var value: Value

  init(_ value: Value) { self.value = value }

  @discardableResult
  func update<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    lock.lock()
    defer { lock.unlock() }
    return try body(&value)
  }
}
