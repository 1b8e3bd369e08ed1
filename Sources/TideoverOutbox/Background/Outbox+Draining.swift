import Tideover

extension Outbox {
  /// Lets the system wake the app to send what is pending. Call it once, before the app has finished launching.
  ///
  /// ```swift
  /// Outbox.drainInBackground(as: "com.example.notes.outbox", on: recovery) { try await openOutbox.value }
  /// ```
  ///
  /// A run is asked for only while entries are pending, and the system promises none.
  ///
  /// - Parameters:
  ///   - identifier: One of the app's `BGTaskSchedulerPermittedIdentifiers`.
  ///   - recovery: The center of the outbox's queue.
  ///   - outbox: Returns the app's outbox. It is called at once, and at each run.
  /// - Returns: False if the identifier is not permitted or is in use, and where there is no `BGTaskScheduler`.
  @available(iOSApplicationExtension, unavailable)
  @available(tvOSApplicationExtension, unavailable)
  @available(macCatalystApplicationExtension, unavailable)
  @available(visionOSApplicationExtension, unavailable)
  @discardableResult
  public static func drainInBackground(
    as identifier: String, on recovery: RecoveryCenter, _ outbox: @escaping @Sendable () async throws -> Outbox
  ) -> Bool {
    #if os(iOS) || os(tvOS) || os(visionOS)
    let scheduler: (any TaskScheduler)? = recovery.process?.system.taskScheduler ?? AppleTaskScheduler()
    #else
    let scheduler = recovery.process?.system.taskScheduler
    #endif
    guard let scheduler, let process = recovery.process else { return false }
    return BackgroundDrain(identifier, scheduler: scheduler, process: process, outbox: outbox).register()
  }
}
