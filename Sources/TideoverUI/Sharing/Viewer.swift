import Tideover
import TideoverOutbox

/// One loadable's use of a shared value. Releasing it ends that use.
@MainActor
final class Viewer {
  let reading: Reading
  /// Nil unless the outbox's writes are replayed over the value.
  let outbox: Outbox?
  let shared: SharedValue
  /// The stated lifetime, if there is one.
  let lifetime: Duration?

  var isVisible: Bool = false
  /// Whether the app has asked for the value, so that the next account's is loaded too.
  var isWanted: Bool = false
  /// Its loadable has moved on to another query, and shows this one only until that has a value.
  var isRetired: Bool = false
  var pollInterval: Duration?
  var onChange: () -> Void = {}

  private let release: Registration

  init(_ reading: Reading, outbox: Outbox?, lifetime: Duration?) {
    self.reading = reading
    self.outbox = outbox
    self.lifetime = reading.isWrite ? lifetime ?? .forever : lifetime
    let shared = SharedValues.of(reading.queue).value(for: reading, outbox: outbox)
    self.shared = shared
    release = Registration { [tracker = reading.queue.recovery.tracker] in
      tracker.startOnMainActor { shared.viewersChanged() }
    }
    shared.attach(self)
  }

  /// Each page's output. It is nil while there is no page, or the pages have not been decoded for this viewer yet.
  var outputs: Result<[any Sendable], CommandFailure>? {
    let results = shared.pages.compactMap { $0.outputs[reading.decoderID] }
    guard !results.isEmpty, results.count == shared.pages.count else { return nil }
    var outputs: [any Sendable] = []
    for result in results {
      switch result {
      case .success(let output): outputs.append(output)
      case .failure(let failure): return .failure(failure)
      }
    }
    return .success(outputs)
  }
}

extension Duration {
  /// Longer than any process lives, and short enough for any timer.
  static let forever: Duration = Duration(clampingSeconds: .infinity)
}
