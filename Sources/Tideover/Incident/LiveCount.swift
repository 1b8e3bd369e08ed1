/// A number that can be read at any time, and followed.
final class LiveCount: Sendable {
  private let latest: Locked<Int>
  /// Released by `end`, which ends the streams.
  private let changes: Locked<Broadcast<Int>?> = Locked(Broadcast())

  init(_ value: Int = 0) { latest = Locked(value) }

  var value: Int { latest.current }

  var updates: AsyncStream<Int> {
    (changes.current ?? Broadcast()).stream(buffering: .bufferingNewest(1), first: { value }, { $0 })
  }

  func set(_ value: Int) {
    if latest.exchange(value) != value { changes.current?.send(value) }
  }

  func end() {
    set(0)
    changes.exchange(nil)
  }
}
