import Dispatch

/// Counts the work that can go on by itself, so that a test can wait for all of it without guessing.
///
/// Whoever hands work to a task or a dispatch queue begins a piece first, so the count never drops to zero in between.
/// A task that waits for a ``Promise`` is not counted until that is resolved. Outside tests nothing is counted.
package struct WorkTracker: Sendable {
  private struct Ledger {
    var runnable: Int = 0
    var changes: Int = 0
    var appTasks: Int = 0
    var whenIdle: [Promise<Void>] = []
  }

  /// The tracker that counts nothing, and costs nothing.
  package static let none: WorkTracker = WorkTracker(ledger: nil)

  private let ledger: Locked<Ledger>?

  /// The one that counts the current task.
  package static var current: WorkTracker { PieceOfWork.current?.tracker ?? .none }

  package static func counting() -> WorkTracker { WorkTracker(ledger: Locked(Ledger())) }

  package var isCounting: Bool { ledger != nil }
  /// A number that grows whenever a piece of work begins, waits, goes on or ends.
  package var changes: Int { ledger?.withLock { $0.changes } ?? 0 }
  /// Whether a task from `startAppCode` is unfinished. It is not counted while it is on the main actor.
  package var hasAppTasks: Bool { ledger?.withLock { $0.appTasks > 0 } ?? false }

  /// Counts a piece of work from now until its `end`, or until its `run` has returned.
  package func begin() -> PieceOfWork { PieceOfWork(isCounting ? self : nil) }

  /// Starts a task that is counted.
  @discardableResult
  package func start(_ body: @escaping @Sendable () async -> Void) -> Task<Void, Never> {
    Task { [piece = begin()] in await piece.run(body) }
  }

  /// Starts a task on the main actor that is counted. Such tasks start in the order of these calls.
  @discardableResult
  package func startOnMainActor(_ body: @escaping @MainActor @Sendable () async -> Void) -> Task<Void, Never> {
    Task { @MainActor [piece = begin()] in await piece.run { await body() } }
  }

  /// Starts a task for the app's code, which may wait for anything, and so is counted only while it runs.
  @discardableResult
  package func startAppCode(_ body: @escaping @Sendable () async -> Void) -> Task<Void, Never> {
    guard let ledger else { return Task(operation: body) }
    ledger.withLock { $0.appTasks += 1 }
    let launch = begin()
    let watched: @Sendable () async -> Void = {
      // An ended piece still tells the library's own code, further down, which tracker to count in.
      launch.end()
      await launch.run(body)
      ledger.withLock { $0.appTasks -= 1 }
    }
    guard #available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *) else { return Task(operation: watched) }
    let executor = CountingExecutor(tracker: self)
    return Task(executorPreference: executor) {
      await watched()
      withExtendedLifetime(executor) {}
    }
  }

  /// Resolved when nothing is counted, which may be at once.
  package func nextIdleMoment() -> Promise<Void> {
    let moment = Promise<Void>()
    let mustWait = ledger?.withLock { ledger in
      if ledger.runnable > 0 { ledger.whenIdle.append(moment) }
      return ledger.runnable > 0
    }
    if mustWait != true { moment.succeed(()) }
    return moment
  }

  /// Changes the count, and returns the promises for the caller to resolve if it has reached zero.
  func count(_ difference: Int) -> [Promise<Void>] {
    guard let ledger else { return [] }
    return ledger.withLock { ledger in
      ledger.changes += 1
      ledger.runnable += difference
      guard ledger.runnable == 0 else { return [] }
      defer { ledger.whenIdle = [] }
      return ledger.whenIdle
    }
  }
}

/// Counts each stretch of a task between two waits.
@available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
private final class CountingExecutor: TaskExecutor {
  private let tracker: WorkTracker

  init(tracker: WorkTracker) { self.tracker = tracker }

  func enqueue(_ job: consuming ExecutorJob) {
    let job = UnownedJob(job)
    let piece = tracker.begin()
    DispatchQueue.global().async { [self] in
      job.runSynchronously(on: asUnownedTaskExecutor())
      piece.end()
    }
  }
}
