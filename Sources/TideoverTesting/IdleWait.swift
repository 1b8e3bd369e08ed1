import Dispatch
import TideoverSupport

/// One wait for all the work that a tracker counts.
///
/// Its limits leave out the time that it spends queued for a thread. When hundreds of tests run at once that can be many
/// seconds, and the work that it waits for is in the same queue.
struct IdleWait {
  private let tracker: WorkTracker
  /// The longest wait between two looks at the tracker, and so the most that one look counts against the limits.
  private let interval: Duration
  /// How long the work may show no change.
  private let patience: Duration
  private var timeLeft: Duration

  init(
    for tracker: WorkTracker, interval: Duration = .milliseconds(100), patience: Duration = .seconds(10),
    limit: Duration = .seconds(120)
  ) {
    self.tracker = tracker
    self.interval = interval
    self.patience = patience
    timeLeft = limit
  }

  /// Returns when no counted work is left, or when it gives up.
  mutating func run() async {
    while await reachesIdleMoment(), tracker.hasAppTasks {
      // A listener may have moved to the main actor, where it is not counted. Whatever is queued there has to run first.
      let piece = tracker.begin()
      let before = tracker.changes
      Task { @MainActor in piece.end() }
      guard await reachesIdleMoment(), tracker.changes > before + 1 else { return }
    }
  }

  private mutating func reachesIdleMoment() async -> Bool {
    var lastChanges = tracker.changes
    var quietTime = Duration.zero
    while !Task.isCancelled, timeLeft > .zero, quietTime < patience {
      let start = ContinuousClock.now
      let isIdle = await becomesIdleWithinInterval()
      let waited = min(ContinuousClock.now - start, interval)
      timeLeft -= waited
      if isIdle { return true }
      let changes = tracker.changes
      quietTime = changes == lastChanges ? quietTime + waited : .zero
      lastChanges = changes
    }
    return false
  }

  private func becomesIdleWithinInterval() async -> Bool {
    let moment = tracker.nextIdleMoment()
    guard moment.result == nil else { return true }
    DispatchQueue.global().asyncAfter(deadline: .now() + interval.seconds) { moment.fail(CancellationError()) }
    return (try? await moment.valueUnlessCancelled()) != nil
  }
}
