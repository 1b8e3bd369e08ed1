import Foundation
import Testing
import TideoverSupport

@testable import TideoverTesting

/// When settling gives up, and when it must not.
struct IdleWaitTests {
  /// One thread that other tests keep busy, so that every job waits for its turn.
  @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
  private final class CrowdedExecutor: TaskExecutor {
    private let queue: DispatchQueue = DispatchQueue(label: "crowded")

    func enqueue(_ job: consuming ExecutorJob) {
      let job = UnownedJob(job)
      queue.async { [self] in
        Thread.sleep(forTimeInterval: 0.03)
        job.runSynchronously(on: asUnownedTaskExecutor())
      }
    }
  }

  @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
  @Test func timeSpentQueuedForAThreadDoesNotCount() async {
    let executor = CrowdedExecutor()
    let tracker = WorkTracker.counting()
    let piece = tracker.begin()
    let work = Task(executorPreference: executor) {
      for _ in 0..<10 { await Task.yield() }
      piece.end()
    }
    let waiter = Task(executorPreference: executor) {
      var wait = IdleWait(for: tracker, interval: .milliseconds(1), patience: .milliseconds(50))
      await wait.run()
      return tracker.nextIdleMoment().result != nil
    }
    #expect(await waiter.value)
    await work.value
    withExtendedLifetime(executor) {}
  }

  @Test(.timeLimit(.minutes(5)), arguments: [true, false])
  func eitherLimitEndsAWaitForWorkThatIsStuck(isPatienceShort: Bool) async {
    let tracker = WorkTracker.counting()
    let stuck = tracker.begin()
    let (short, long) = (Duration.milliseconds(3), Duration.seconds(3600))
    var wait = IdleWait(
      for: tracker, interval: .milliseconds(1), patience: isPatienceShort ? short : long,
      limit: isPatienceShort ? long : short)
    await wait.run()
    #expect(!Task.isCancelled, "only the test's own time limit ended it")
    stuck.end()
  }
}
