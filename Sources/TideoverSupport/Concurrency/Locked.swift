import Foundation

/// A value behind a lock, in one allocation. Copies share both. `Mutex` would need iOS 18.
///
/// `@unchecked Sendable`: every access to the value holds the lock.
@usableFromInline
package struct Locked<Value>: @unchecked Sendable {
  @usableFromInline
  final class Storage: ManagedBuffer<Value, pthread_mutex_t> {
    @inlinable deinit { withUnsafeMutablePointerToElements { _ = pthread_mutex_destroy($0) } }
  }

  @usableFromInline let storage: ManagedBuffer<Value, pthread_mutex_t>

  @inlinable package init(_ value: Value) {
    storage = Storage.create(minimumCapacity: 1) { _ in value }
    storage.withUnsafeMutablePointerToElements { _ = pthread_mutex_init($0, mutexAttributes) }
  }

  @discardableResult
  @inlinable package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
    try storage.withUnsafeMutablePointers { value, mutex in
      pthread_mutex_lock(mutex)
      defer { pthread_mutex_unlock(mutex) }
      return try body(&value.pointee)
    }
  }

  @inlinable package var current: Value { withLock { $0 } }

  /// Stores a new value and returns the old one, which is then released outside the lock.
  @discardableResult
  @inlinable package func exchange(_ new: Value) -> Value {
    var other = new
    withLock { swap(&$0, &other) }
    return other
  }
}

/// Our locks are held for far less time than a sleep and a wake take, so on Linux a thread spins briefly first.
/// Without that, a small request takes about 4% more CPU time.
@usableFromInline nonisolated(unsafe) let mutexAttributes: UnsafePointer<pthread_mutexattr_t>? = {
  #if os(Linux)
  let attributes = UnsafeMutablePointer<pthread_mutexattr_t>.allocate(capacity: 1)
  pthread_mutexattr_init(attributes)
  pthread_mutexattr_settype(attributes, Int32(PTHREAD_MUTEX_ADAPTIVE_NP))
  return UnsafePointer(attributes)
  #else
  return nil
  #endif
}()
