/// Reports a model's reads and changes to Observation, whose own types cannot be stored in a class that iOS 16 has.
protocol ChangeTracking: Sendable {
  func willRead()
  func willChange()
}

// On Linux before Swift 6.3, a program that uses Observation can fail to link (swiftlang/swift#75670).
#if canImport(Darwin) || compiler(>=6.3)
import Observation

@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
extension PresentationModel: Observable {}

/// Tracks a model as one value, since nearly all that a model shows is computed from the same state.
@available(iOS 17, macOS 14, tvOS 17, watchOS 10, *)
private final class ObservedState: ChangeTracking, Observable {
  private let registrar: ObservationRegistrar = ObservationRegistrar()

  /// Only its key path matters.
  private var everything: Bool { true }

  func willRead() { registrar.access(self, keyPath: \.everything) }
  func willChange() { registrar.withMutation(of: self, keyPath: \.everything) {} }
}

/// Returns nil on a system that has no Observation.
func makeChangeTracking() -> (any ChangeTracking)? {
  guard #available(iOS 17, macOS 14, tvOS 17, watchOS 10, *) else { return nil }
  return ObservedState()
}
#else
func makeChangeTracking() -> (any ChangeTracking)? { nil }
#endif
