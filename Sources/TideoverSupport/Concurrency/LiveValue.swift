/// A value that can be read at any time, and followed.
@usableFromInline
package final class LiveValue<Value: Sendable & Equatable>: Sendable {
  @usableFromInline
  struct State {
    @usableFromInline var value: Value
    /// Made for the first follower, and released by `end`, which ends the streams.
    @usableFromInline var changes: Broadcast<Value>?
    var hasEnded: Bool = false
  }

  @usableFromInline let state: Locked<State>

  package init(_ value: Value) { state = Locked(State(value: value)) }

  package static func ended(_ value: Value) -> LiveValue {
    let live = LiveValue(value)
    live.end()
    return live
  }

  package var value: Value { state.withLock { $0.value } }

  /// The value now and after each change. A slow reader gets only the latest.
  package func updates<Output: Sendable>(_ transform: @escaping @Sendable (Value) -> Output?) -> AsyncStream<Output> {
    let changes = state.withLock { state in
      let changes = state.changes ?? Broadcast()
      if !state.hasEnded { state.changes = changes }
      return changes
    }
    return changes.stream(buffering: .bufferingNewest(1), first: { transform(value) }, transform)
  }

  @inlinable package func set(_ value: Value) {
    let changes = state.withLock { state in
      defer { state.value = value }
      return state.value == value ? nil : state.changes
    }
    changes?.send(value)
  }

  package func end() {
    _ = state.withLock { state in
      state.hasEnded = true
      return state.changes.take()
    }
  }
}

package typealias LiveCount = LiveValue<Int>
