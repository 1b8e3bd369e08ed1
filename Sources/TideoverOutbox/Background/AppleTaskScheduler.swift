#if os(iOS) || os(tvOS) || os(visionOS)
import BackgroundTasks
import Tideover

/// `BGTaskScheduler`, with processing tasks, which get minutes and can wait for a network.
@available(iOSApplicationExtension, unavailable)
@available(tvOSApplicationExtension, unavailable)
@available(macCatalystApplicationExtension, unavailable)
@available(visionOSApplicationExtension, unavailable)
struct AppleTaskScheduler: TaskScheduler {
  /// `@unchecked Sendable`: a task may be completed from any thread.
  private struct Run: ScheduledTask, @unchecked Sendable {
    let task: BGTask

    func onExpiry(_ handler: @escaping @Sendable () -> Void) { task.expirationHandler = handler }

    func complete(success: Bool) { task.setTaskCompleted(success: success) }
  }

  func register(_ identifier: String, run: @escaping @Sendable (any ScheduledTask) -> Void) -> Bool {
    BGTaskScheduler.shared.register(forTaskWithIdentifier: identifier, using: nil) { run(Run(task: $0)) }
  }

  func submit(_ identifier: String) {
    let request = BGProcessingTaskRequest(identifier: identifier)
    request.requiresNetworkConnectivity = true
    try? BGTaskScheduler.shared.submit(request)
  }

  func cancel(_ identifier: String) { BGTaskScheduler.shared.cancel(taskRequestWithIdentifier: identifier) }
}
#endif
