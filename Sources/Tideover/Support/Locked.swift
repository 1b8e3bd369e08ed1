import Foundation

/// A value behind a lock, in one allocation. Copies share both. `Mutex` would need iOS 18.
///
/// `@unchecked Sendable`: every access to the value holds the lock.
package struct Locked<Value>: @unchecked Sendable {
  private final class Storage: ManagedBuffer<Value, pthread_mutex_t> {
    deinit { withUnsafeMutablePointerToElements { _ = pthread_mutex_destroy($0) } }
  }

  private let storage: ManagedBuffer<Value, pthread_mutex_t>

  package init(_ value: Value) {
    storage = Storage.create(minimumCapacity: 1) { _ in value }
    storage.withUnsafeMutablePointerToElements { _ = pthread_mutex_init($0, nil) }
  }

  @discardableResult
  package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    try storage.withUnsafeMutablePointers { value, mutex in
      pthread_mutex_lock(mutex)
      defer { pthread_mutex_unlock(mutex) }
      return try body(&value.pointee)
    }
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
