import Tideover
import TideoverOutbox
import TideoverSupport

extension Loadable {
  /// Stores a write in the outbox, and returns when it is on disk and on screen.
  ///
  /// The entry is discarded for you once it has succeeded and a later read holds it.
  ///
  /// - Parameters:
  ///   - command: The write. It must name one of this loadable's topics.
  ///   - lane: Writes in one lane are sent strictly in order.
  /// - Returns: A reference for later commands to hold.
  /// - Throws: A `CommandFailure` if it could not be stored, or if this loadable has no outbox.
  @discardableResult
  public func send<C: DurableCommand>(_ command: C, lane: String? = nil) async throws -> EntryReference<C.Output> {
    try await changeOutbox { outbox in
      try await outbox.add(checked(command), lane: lane, purpose: .optimistic, givingUp: [])
    }
  }

  /// Gives up a write that was refused or is in doubt, and the unsent writes that depend on it. Any other stays.
  public func drop(_ write: OptimisticWrite) async throws {
    try await changeOutbox { try await $0.giveUp([write.name]) }
  }

  /// Runs one change at a time, in the order of the calls. The value is up to date before it, and again after it.
  func changeOutbox<Output: Sendable>(_ change: @MainActor (Outbox) async throws -> Output) async throws -> Output {
    guard let outbox else { throw CommandFailure(.invalidRequest, detail: "This loadable was not made on an outbox.") }
    let done = Promise<Void>()
    defer { done.succeed(()) }
    let earlier = lastWrite
    lastWrite = done
    try await earlier?.value

    try await restore()
    try await shownViewer?.shared.writes?.update()
    let output = try await change(outbox)
    // From here on, no refresh shares a read that is under way.
    outbox.queue.invalidate([])
    // The change is on disk, so it must not look as if it had failed.
    _ = try? await shownViewer?.shared.writes?.update()
    return output
  }

  /// Throws if the command would never show here.
  func checked<C: DurableCommand>(_ command: C) throws -> C {
    guard viewer?.reading.options.topics.isDisjoint(with: command.options.topics) == false else {
      throw CommandFailure(
        .invalidRequest, detail: "\(C.self) names none of the topics that this loadable's read does.")
    }
    return command
  }
}
