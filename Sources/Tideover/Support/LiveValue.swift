/// A value that can be read at any time, and followed.
package final class LiveValue<Value: Sendable & Equatable>: Sendable {
  private let latest: Locked<Value>
  /// Released by `end`, which ends the streams.
  private let changes: Locked<Broadcast<Value>?> = Locked(Broadcast())

  package init(_ value: Value) { latest = Locked(value) }

  static func ended(_ value: Value) -> LiveValue {
    let live = LiveValue(value)
    live.end()
    return live
  }

  package var value: Value { latest.current }

  /// The value now and after each change. A slow reader gets only the latest.
  package func updates<Output: Sendable>(_ transform: @escaping @Sendable (Value) -> Output?) -> AsyncStream<Output> {
    (changes.current ?? Broadcast()).stream(buffering: .bufferingNewest(1), first: { transform(value) }, transform)
  }

  package func set(_ value: Value) {
    if latest.exchange(value) != value { changes.current?.send(value) }
  }

  package func end() { changes.exchange(nil) }
}

typealias LiveCount = LiveValue<Int>
