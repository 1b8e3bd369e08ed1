import Tideover
import TideoverOutbox

extension Loadable {
  /// Makes a loadable that has not started. Its value is fresh for as long as its reply says, and for at least 5 s.
  public convenience init(_ command: some Command<Value>, on queue: CommandQueue) {
    self.init(Query(command, on: queue), lifetime: nil)
  }

  /// Makes a loadable whose value turns stale after `lifetime`, whatever its reply says.
  public convenience init(_ command: some Command<Value>, on queue: CommandQueue, lifetime: Duration) {
    self.init(Query(command, on: queue), lifetime: lifetime)
  }

  /// Makes a loadable that shows the server's last value with an outbox's writes replayed over it, across relaunches too.
  ///
  /// ```swift
  /// let balance = Loadable(getBalance, on: outbox) { balance, write in
  ///   if let transfer = write as? Transfer { balance -= transfer.amount }
  /// }
  /// try await balance.send(Transfer(amount: 10))
  /// ```
  ///
  /// - Parameters:
  ///   - command: The read. Its topics say which of the outbox's entries are replayed.
  ///   - outbox: Where the writes and the last value are kept. Its queue runs the read.
  ///   - lifetime: How long the value is fresh. With nil, its reply decides.
  ///   - apply: A pure function that says how one write changes the value. It is not called for a refused write, nor for
  ///     one that the value holds already. ``writes`` lists them all.
  public convenience init(
    _ command: some Command<Value>, on outbox: Outbox, lifetime: Duration? = nil,
    applying apply: @escaping (_ value: inout Value, _ write: any DurableCommand) -> Void
  ) {
    self.init(Query(command, on: outbox.queue), outbox: outbox, lifetime: lifetime) { base, writes in
      base.map { base in writes.filter(\.counts).reduce(into: base) { apply(&$0, $1.command) } }
    }
  }

  /// Makes a loadable for a preview or a test. It needs no queue, stays as it is, and refuses writes.
  ///
  /// - Parameters:
  ///   - value: What it shows.
  ///   - phase: By default `fresh`, or `loading` if there is no value.
  ///   - failure: By default, the phase `failed` has one that says that there is no network.
  ///   - age: How old it says that the value is.
  public convenience init(
    preview value: Value?, phase: LoadPhase? = nil, failure: CommandFailure? = nil, age: Duration = .zero
  ) {
    let phase = phase ?? (value == nil ? .loading : .fresh)
    let failure = failure ?? (phase == .failed ? CommandFailure(.noNetwork) : nil)
    self.init(value, Preview(phase: phase, failure: failure, age: value == nil ? nil : age))
  }

  /// Asks for something else, as a search does at each keystroke.
  ///
  /// The old request is cancelled at once, and the new one is sent when no change has come for `delay`. The old value
  /// stays, as `stale`, until the new one is there. A late reply to an earlier query never shows.
  public func change(to command: some Command<Value>, after delay: Duration = .milliseconds(300)) {
    if let queue { change(to: Query(command, on: queue), after: delay) }
  }
}
