/// Lets a sign-in tell the prompt that started it when its browser is open, so that nothing is drawn over the browser.
///
/// The two are in libraries that do not know each other, and the app's own closure lies between them.
package enum BrowserWatch {
  package typealias Observer = @MainActor @Sendable (_ isOpen: Bool) -> Void

  /// Whoever started the current task's sign-in, if they want to know.
  @TaskLocal private static var observer: Observer?

  /// Runs a sign-in, and passes on what it reports.
  package static func run(_ signIn: () async throws -> Void, reportingTo observer: @escaping Observer) async throws {
    try await $observer.withValue(observer, operation: signIn)
  }

  /// Returns once the observer has acted on the news.
  package static func report(isOpen: Bool) async {
    guard let observer else { return }
    await observer(isOpen)
  }
}
