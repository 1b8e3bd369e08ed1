import Dispatch
import Tideover

/// The system's warnings that memory is short. Unlike UIKit's, they also reach an extension and a Mac.
enum MemoryPressure {
  /// Calls `handler` at each warning, until the registration ends. Returns nil on Linux, which gives none.
  static func observe(_ handler: @escaping @Sendable () -> Void) -> Registration? {
    #if canImport(Darwin)
    let holder = SourceHolder(source: DispatchSource.makeMemoryPressureSource(eventMask: [.warning, .critical]))
    holder.source.setEventHandler { handler() }
    holder.source.activate()
    return Registration { holder.source.cancel() }
    #else
    return nil
    #endif
  }
}

#if canImport(Darwin)
/// `@unchecked Sendable`: a dispatch source does its own locking, which older SDKs do not declare.
private struct SourceHolder: @unchecked Sendable {
  let source: any DispatchSourceProtocol
}
#endif
