#if canImport(SwiftUI)
import SwiftUI

/// The views that draw a presenter's banner, prompt and activity indicator. Replace any of them with your own.
///
/// ```swift
/// let views = RecoveryViews().banner { banner, presenter in Text(banner.title).padding().background(.thinMaterial) }
/// ```
///
/// They are drawn in a window of their own, so they inherit nothing from the environment of your other views.
@MainActor
public struct RecoveryViews {
  typealias Draw = @MainActor (RecoveryPrompt, RecoveryPresenter) -> AnyView

  private(set) var drawBanner: Draw = { AnyView(StandardBanner(banner: $0, presenter: $1)) }
  private(set) var drawPrompt: Draw = { AnyView(StandardPrompt(prompt: $0, presenter: $1)) }
  private(set) var drawActivity: @MainActor () -> AnyView = { AnyView(ProgressView().padding()) }

  /// Makes the standard views.
  public init() {}

  /// Replaces the offline banner, at the top of the screen. It takes the touches within its frame, and no others.
  public func banner(@ViewBuilder _ view: @escaping @MainActor (RecoveryPrompt, RecoveryPresenter) -> some View) -> Self
  {
    var views = self
    views.drawBanner = { AnyView(view($0, $1)) }
    return views
  }

  /// Replaces the dialog and the login form, in the middle of a dimmed screen. It must offer the prompt's `actions`.
  public func prompt(@ViewBuilder _ view: @escaping @MainActor (RecoveryPrompt, RecoveryPresenter) -> some View) -> Self
  {
    var views = self
    views.drawPrompt = { AnyView(view($0, $1)) }
    return views
  }

  /// Replaces the activity indicator, in the top trailing corner. It takes no touches.
  public func activity(@ViewBuilder _ view: @escaping @MainActor () -> some View) -> Self {
    var views = self
    views.drawActivity = { AnyView(view()) }
    return views
  }
}
#endif
