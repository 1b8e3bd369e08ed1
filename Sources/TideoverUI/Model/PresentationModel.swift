import Tideover
import TideoverSupport

#if canImport(Combine)
import Combine
#endif

/// State that a view shows.
///
/// From iOS 17 on it is `Observable`, so it works in `@State`, with `@Bindable` and inside an `@Observable` class. On
/// every Apple system it is also an `ObservableObject`. Any other front end follows ``changes``.
///
/// A subclass reports its own reads and changes:
///
/// ```swift
/// private var text: String = "" { willSet { willChange() } }
/// var message: String {
///   willRead()
///   return text
/// }
/// ```
@MainActor
open class PresentationModel {
  #if canImport(Combine)
  /// Tells SwiftUI of each change.
  public nonisolated(unsafe) let objectWillChange: ObservableObjectPublisher = ObservableObjectPublisher()
  #endif

  private let signals: Broadcast<Void> = Broadcast()
  private let observation: (any ChangeTracking)? = makeChangeTracking()

  /// Makes a model.
  public init() {}

  /// One element at once, and one after any number of changes. It ends when the model is released.
  public final var changes: AsyncStream<Void> { signals.stream(buffering: .bufferingNewest(1), first: { () }, { $0 }) }

  /// Call this in the getter of anything that a view shows. Observation then tells that view of the model's next change.
  public final func willRead() { observation?.willRead() }

  /// Call this before changing anything that a view shows, as from `willSet`.
  public final func willChange() {
    #if canImport(Combine)
    objectWillChange.send()
    #endif
    observation?.willChange()
    signals.send(())
  }
}

#if canImport(Combine)
extension PresentationModel: ObservableObject {}
#endif

extension RecoveryCenter {
  /// Calls `body` on the main actor after `delay`. A call that was on its way may still arrive after cancelling.
  func after(_ delay: Duration, _ body: @escaping @MainActor @Sendable () -> Void) -> Registration {
    clock.schedule(at: clock.now + delay) { [tracker] in tracker.startOnMainActor { body() } }
  }
}
