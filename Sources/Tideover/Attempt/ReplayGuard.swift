import Foundation
import TideoverSupport

/// The last check before a keyed write in doubt leaves again: would the server still recognise its key?
///
/// The scheduler knows the key's lifetime too, but time can pass between the start of an attempt and its first byte.
final class ReplayGuard: Sendable {
  /// The earliest attempt that may have been applied.
  private struct Original {
    var date: Date
    var token: Token
  }

  private enum Token: Equatable {
    case sent(String?)
    /// The attempt was made by an earlier run, and the outbox stores no tokens.
    case forgotten
  }

  private let rules: Idempotency
  private let clock: any RecoveryClock
  private let original: Locked<Original?>

  /// `doubtAge` is the seconds since an earlier run's first attempt in doubt, if there was one.
  init(_ rules: Idempotency, doubtAge: Double?, clock: any RecoveryClock) {
    self.rules = rules
    self.clock = clock
    original = Locked(doubtAge.map { Original(date: clock.date - $0, token: .forgotten) })
  }

  /// Notes a write that is about to leave, and throws if it is a replay that could be applied a second time.
  func check(token: String?, isReplay: Bool) throws {
    let attempt = Original(date: clock.date, token: .sent(token))
    let first = original.withLock { original in
      if !isReplay { original = attempt }
      return original ?? attempt
    }
    guard isReplay else { return }
    if attempt.date.timeIntervalSince(first.date) >= rules.keyLifetime.seconds {
      throw Self.refusal("The server may have forgotten its idempotency key.")
    }
    if rules.isTiedToToken, first.token != attempt.token {
      throw Self.refusal("Its idempotency key is tied to a token that may have been replaced.")
    }
  }

  private static func refusal(_ reason: String) -> CommandFailure {
    CommandFailure(.connectionLost, message: "This may have gone through, so it was not sent again.", detail: reason)
  }
}
