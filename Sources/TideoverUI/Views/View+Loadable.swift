#if canImport(SwiftUI)
import SwiftUI

extension View {
  /// Keeps a loadable up to date for as long as this view is on screen.
  ///
  /// ```swift
  /// List(notes.value ?? []) { Text($0.text) }.loads(notes)
  /// ```
  @MainActor
  public func loads<Value>(_ loadable: Loadable<Value>) -> some View {
    task(id: ObjectIdentifier(loadable)) { @MainActor in await loadable.stayVisible() }
  }
}
#endif
