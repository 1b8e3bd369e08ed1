import Foundation
import Tideover
import TideoverSupport

/// Keeps the store's mark in step with the attempts of one run.
final class EntryStage: CommandStage, StageMaker {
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

  /// Outermost, so that the mark is on disk before any other stage can send.
  var position: Int { 100 }

  /// Each run is submitted once, so it is its own stage.
  func makeStage(for command: any SubmittedCommand) -> (any CommandStage)? { self }

  func exchange(_ request: HTTPRequest, in attempt: any StageAttempt, send: (HTTPRequest) async throws -> HTTPResponse)
    async throws -> HTTPResponse
  {
    // The run's deadline says the same, unless the calendar has moved apart from the clock that deadlines use.
    if let expires, clock.date > expires { throw CommandFailure(.expired) }
    let isMarked = try await store.write { [turn, now = clock.date] in
      try $0.mark(
        turn, attempt: attempt.startCount, isRestart: attempt.isRestart, isInDoubt: attempt.isInDoubt, at: now)
    }
    guard isMarked else { throw CommandFailure(.storage, message: "The entry was changed while it waited.") }
    return try await send(request)
  }

  func attemptEnded(_ report: any AttemptReport) -> RetryAdvice {
    switch report.result {
    case .success(let response):
      validated.exchange(response)
    case .failure(let failure):
      // If this is lost, the mark stays, which errs toward doubt.
      store.write { [turn] in
        try $0.unmark(turn, attempt: report.startCount, failure, isInDoubt: report.leavesDoubt)
      } then: { [didChange] _ in
        didChange()
      }
    }
    return .usual
  }
}
