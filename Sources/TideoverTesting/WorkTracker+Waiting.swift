import Dispatch
import TideoverSupport

extension WorkTracker {
  private static let patience: DispatchTimeInterval = .seconds(10)
  private static let longestWait: DispatchTimeInterval = .seconds(120)

  /// Returns when no counted work is left, or when it gives up.
  func waitUntilIdle() async {
    let end = DispatchTime.now() + Self.longestWait
    while await reachesIdleMoment(before: end), hasAppTasks {
      // A listener may have moved to the main actor, where it is not counted. Whatever is queued there has to run first.
      let piece = begin()
      let before = changes
      Task { @MainActor in piece.end() }
      guard await reachesIdleMoment(before: end), changes > before + 1 else { return }
    }
  }

  private func reachesIdleMoment(before end: DispatchTime) async -> Bool {
    while !Task.isCancelled, DispatchTime.now() < end {
      let before = changes
      let moment = nextIdleMoment()
      guard moment.result == nil else { return true }
      DispatchQueue.global().asyncAfter(deadline: min(.now() + Self.patience, end)) { moment.fail(CancellationError()) }
      if (try? await moment.valueUnlessCancelled()) != nil { return true }
      guard changes != before else { break }
    }
    return false
  }
}
