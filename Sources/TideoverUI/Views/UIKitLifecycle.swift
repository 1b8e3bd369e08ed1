#if os(iOS)
import Foundation
import Tideover
import UIKit

/// The lifecycle as `UIApplication` has it.
struct UIKitLifecycle: AppLifecycle {
  @MainActor
  private final class BackgroundTask {
    var id: UIBackgroundTaskIdentifier = .invalid

    func end() {
      if id != .invalid { UIApplication.shared.endBackgroundTask(id) }
      id = .invalid
    }
  }

  func requestBackgroundTime() -> Registration {
    let task = BackgroundTask()
    task.id = UIApplication.shared.beginBackgroundTask(withName: "Tideover write") { task.end() }
    return Registration { Task { @MainActor in task.end() } }
  }

  func observeForeground(_ handler: @escaping @Sendable () -> Void) -> Registration {
    nonisolated(unsafe) let observer = NotificationCenter.default.addObserver(
      forName: UIApplication.willEnterForegroundNotification, object: nil, queue: nil
    ) { _ in handler() }
    return Registration { NotificationCenter.default.removeObserver(observer) }
  }
}
#endif
