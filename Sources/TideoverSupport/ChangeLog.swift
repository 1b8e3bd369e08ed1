/// Tells caches and screens that what they hold may be out of date. A recovery center has one, for all its queues.
package final class ChangeLog: Sendable {
  /// A write that may have been applied, or the app's word that something has changed.
  package struct Change: Sendable {
    package let topics: Set<String>
    /// Where the write went.
    package let url: String?
  }

  /// Observers are told on the caller's thread, in the order in which they came, before a write's caller has its result.
  package let changes: Broadcast<Change> = Broadcast()
  /// Told when the app returns to the foreground.
  package let returns: Broadcast<Void> = Broadcast()

  private let total: Locked<Int> = Locked(0)

  package init() {}

  /// How many changes there have been. A read may be shared only while this is what it was when the read began.
  package var count: Int { total.current }

  package func record(topics: Set<String>, url: String? = nil) {
    total.withLock { $0 += 1 }
    changes.send(Change(topics: topics, url: url))
  }
}

/// A queue's setting that hears of every change for as long as the queue lives.
package protocol ChangeFollower: Sendable {
  func follow(_ change: ChangeLog.Change)
}
