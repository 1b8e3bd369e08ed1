import Foundation
import TideoverSupport

/// A submitted command of any output type, which can be cancelled, reprioritised or depended on.
///
/// `@unchecked Sendable`: it holds only `Sendable` constants, and a class that has subclasses cannot be checked.
public class AnyCommandHandle: @unchecked Sendable {
  /// A number that is unique in the process, as used in events and completions.
  public let id: Int

  private let record: CommandRecord?
  private let engine: Engine
  let progressChanges: LiveValue<TransferProgress?>?

  init(id: Int, record: CommandRecord?, engine: Engine, isStreamed: Bool = false) {
    progressChanges = isStreamed ? LiveValue(nil) : nil
    self.id = id
    self.record = record
    self.engine = engine
  }

  /// The priority, which can be changed for as long as the command waits.
  public var priority: Priority {
    get { engine.read { _ in record?.life.spec.priority ?? .normal } }
    set { if let record { engine.send(.setPriority(record, newValue)) } }
  }

  /// How many attempts have been made so far.
  public var attempts: Int { engine.read { _ in record?.life.attemptCount ?? 0 } }

  /// Why the command is not running at this moment, and until when. It is nil while it runs, and once it has finished.
  public var currentWait: CommandWait? {
    guard let record, let wait = engine.read({ $0.wait(of: record) }) else { return nil }
    let timeLeft = max(wait.until - engine.clock.now.seconds, 0)
    return CommandWait(reason: wait.reason, until: timeLeft.isFinite ? engine.clock.date + timeLeft : nil)
  }

  /// The latest progress of a download, a stream, or an upload of a file or of over 64 KiB, until the command ends.
  public var progress: AsyncStream<TransferProgress> { (progressChanges ?? .ended(nil)).updates { $0 } }

  /// Ends the command, unless it has a result already. No attempt starts after this returns.
  public func cancel() { if let record { engine.send(.cancel(record)) } }

  /// Makes an incident that holds this command also count `count` others, which wait on disk for the same thing.
  package func standFor(_ count: Int) { if let record { engine.send(.setBacklog(record, count)) } }

  func whenFinished(_ body: @escaping @Sendable ((any Error)?) -> Void) {}
}

/// A submitted command, which can be awaited. Dropping the handle does not cancel it.
///
/// `@unchecked Sendable`: as its superclass.
public final class CommandHandle<Output: Sendable>: AnyCommandHandle, @unchecked Sendable {
  package let promise: Promise<Output> = Promise()

  /// Waits for the output. Cancelling the waiting task cancels the command.
  public var value: Output {
    get async throws {
      try await withTaskCancellationHandler {
        try await promise.value
      } onCancel: {
        cancel()
      }
    }
  }

  /// Waits like ``value``, and returns a failure instead of throwing it.
  public var result: Result<Output, any Error> {
    get async { await Result { try await value } }
  }

  override func whenFinished(_ body: @escaping @Sendable ((any Error)?) -> Void) {
    promise.whenResolved { result in
      if case .failure(let error) = result { body(error) } else { body(nil) }
    }
  }
}
