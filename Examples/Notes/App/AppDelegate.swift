import Foundation
import Tideover
import TideoverOutbox
import UIKit

/// What has to be there at every launch, also at one in the background that shows no scene.
@MainActor
final class AppDelegate: NSObject, UIApplicationDelegate {
  static let transfers: Task<BackgroundTransfers, any Error> = Task {
    try await BackgroundTransfers(
      at: documents.appendingPathComponent("transfers"),
      session: BackgroundSession("com.example.tideover.notes.transfers"),
      queue: queue)
  }

  static let documents: URL = FileManager.default.urls(for: .documentDirectory, in: .userDomainMask)[0]

  private static let queue: CommandQueue = CommandQueue()

  func application(
    _ application: UIApplication, didFinishLaunchingWithOptions launchOptions: [UIApplication.LaunchOptionsKey: Any]?
  ) -> Bool {
    _ = Self.transfers
    Outbox.drainInBackground(as: "com.example.tideover.notes.outbox", on: Self.queue.recovery) {
      try await Launch.shared.value.model.outbox
    }
    return true
  }

  func application(_ application: UIApplication, handleEventsForBackgroundURLSession identifier: String) async {
    await Self.queue.recovery.handleBackgroundEvents(forSession: identifier)
  }
}
