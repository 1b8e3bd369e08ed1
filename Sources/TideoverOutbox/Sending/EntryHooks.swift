import Foundation
import Tideover
import TideoverSupport

/// Keeps the store's mark in step with the attempts of one run.
final class EntryHooks: CommandHooks {
  /// The reply that passed every check.
  let validated: Locked<HTTPResponse?> = Locked(nil)

  private let turn: Claim.Turn
  private let expires: Date?
  private let store: Store
  private let clock: any RecoveryClock
  private let didChange: @Sendable () -> Void

  init(_ claim: Claim, store: Store, clock: any RecoveryClock, didChange: @escaping @Sendable () -> Void) {
    turn = claim.turn
    expires = claim.isUnknown ? nil : claim.entry.expires
    self.store = store
    self.clock = clock
    self.didChange = didChange
  }

  func exchange(_ attempt: HookedAttempt, send: (HTTPRequest) async throws -> HTTPResponse) async throws -> HTTPResponse
  {
    // The run's deadline says the same, unless the calendar has moved apart from the clock that deadlines use.
    if let expires, clock.date > expires { throw CommandFailure(.expired) }
    let isMarked = try await store.write { [turn, now = clock.date] in
      try $0.mark(turn, attempt: attempt.number, isRestart: attempt.isRestart, isInDoubt: attempt.isInDoubt, at: now)
    }
    guard isMarked else { throw CommandFailure(.storage, message: "The entry was changed while it waited.") }
    return try await send(attempt.request)
  }

  func didFail(_ failure: CommandFailure, attempt: Int, isInDoubt: Bool) -> RetryAdvice {
    // If this is lost, the mark stays, which errs toward doubt.
    store.write { [turn] in
      try $0.unmark(turn, attempt: attempt, failure, isInDoubt: isInDoubt)
    } then: { [didChange] _ in
      didChange()
    }
    return .usual
  }

  func didValidate(_ response: HTTPResponse) { validated.exchange(response) }
}
