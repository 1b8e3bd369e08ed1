import Foundation

/// A value behind a lock. `Mutex` would need iOS 18.
///
/// `@unchecked Sendable`: every access to `value` holds `lock`.
package final class Locked<Value>: @unchecked Sendable {
  private let lock: NSLock = NSLock()
  private var value: Value

  package init(_ value: Value) { self.value = value }

  @discardableResult
  package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    lock.lock()
    defer { lock.unlock() }
    return try body(&value)
  }

  package var current: Value { withLock { $0 } }

  /// Stores a new value and returns the old one, which is then released outside the lock.
  @discardableResult
  package func exchange(_ new: Value) -> Value {
    var other = new
    withLock { swap(&$0, &other) }
    return other
  }
}
