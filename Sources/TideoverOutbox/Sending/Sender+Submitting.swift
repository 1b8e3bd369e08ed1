import Foundation
import Tideover
import TideoverSupport

extension Sender.Parts {
  /// Puts a claimed entry on the queue, and calls `settle` once with what became of it.
  func submit(_ claim: Claim, isQuiet: Bool, settle: @escaping @Sendable (Settlement) -> Void) -> AnyCommandHandle? {
    var request = claim.entry.request
    do {
      guard let command = kinds[claim.entry.kind]?.init(payload: claim.entry.payload) else {
        throw FileError("This version of the app cannot decode the stored \(claim.entry.kind) command.")
      }
      if let name = claim.entry.attachment { request.body = try attachments.body(named: name) }
      return submit(command, request, claim, isQuiet: isQuiet, settle: settle)
    } catch {
      // It is kept as it is, for a version that can send it.
      let failure = CommandFailure(.storage, wrapping: error)
      settle(
        Settlement(state: claim.isUnknown ? .unknown : .pending, isInDoubt: claim.doubtSince != nil, failure: failure))
      return nil
    }
  }

  private func submit(
    _ command: some DurableCommand, _ request: HTTPRequest, _ claim: Claim, isQuiet: Bool,
    settle: @escaping @Sendable (Settlement) -> Void
  ) -> AnyCommandHandle {
    let clock = queue.recovery.clock
    let entry = claim.entry
    let stage = EntryStage(claim, store: store, clock: clock) { [changes] in changes.send(nil) }
    var options = command.options
    options.settings[EntryStage.self] = stage
    if isQuiet { options.isExplicit = false }
    // What an update of the app declares cannot make attempts from before it safe to repeat.
    if entry.key == nil { options.idempotency = nil }
    if !entry.isRepeatable { options.isRepeatable = false }
    if let expires = entry.expires, !claim.isUnknown {
      let left = Duration(clampingSeconds: expires.timeIntervalSince(clock.date) + 0.001)
      options.deadline = min(options.deadline ?? left, left)
    }
    let handle = queue.submitStored(
      command, request: request, options: options, owner: entry.account, idempotencyKey: entry.key,
      doubt: claim.doubt(at: clock.date))
    handle.promise.whenResolved { result in
      switch result {
      case .failure(let error):
        settle(.failure(error, isRepeatable: entry.isRepeatable))
      case .success(let output):
        let response = stage.validated.current
        let encodable = response == nil ? output as? any Encodable : nil
        settle(.success(response, output: encodable.flatMap { try? JSONEncoder().encode($0) }))
      }
    }
    return handle
  }
}
