#if canImport(SwiftUI)
import SwiftUI

extension View {
  /// Shows the offline banner, the Retry dialog, the login form and the activity indicator. Put it on each scene's root.
  ///
  /// They get a window of their own, above any sheet or alert. On macOS and watchOS they are drawn over this view.
  ///
  /// - Parameters:
  ///   - presenter: What to show. It is made once, and kept for as long as this view is.
  ///   - views: How to draw it. The value that is given first stays in use.
  /// - Returns: This view, with the prompts above it.
  @MainActor
  public func recoveryPrompts(
    _ presenter: @autoclosure @escaping () -> RecoveryPresenter, views: RecoveryViews = RecoveryViews()
  ) -> some View {
    modifier(RecoveryPrompts(presenter: StateObject(wrappedValue: presenter()), views: views))
  }
}

@MainActor
private struct RecoveryPrompts: ViewModifier {
  @StateObject private var presenter: RecoveryPresenter
  private let views: RecoveryViews

  init(presenter: StateObject<RecoveryPresenter>, views: RecoveryViews) {
    _presenter = presenter
    self.views = views
  }

  func body(content: Content) -> some View {
    #if os(macOS) || os(watchOS)
    let isModal = presenter.layer.mode == .modal
    content.disabled(isModal).overlay { PromptLayerView(presenter: presenter, views: views) }
    #else
    content.background { SceneAnchorView(presenter: presenter, views: views) }
    #endif
  }
}

#if os(iOS) || os(tvOS) || os(visionOS)
@MainActor
private struct SceneAnchorView: UIViewRepresentable {
  let presenter: RecoveryPresenter
  let views: RecoveryViews

  func makeUIView(context: Context) -> SceneAnchor { SceneAnchor(presenter, views: views) }
  func updateUIView(_ view: SceneAnchor, context: Context) {}
}
#endif
#endif
