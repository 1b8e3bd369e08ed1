#if os(iOS) || os(tvOS) || os(visionOS)
import Tideover
import UIKit

/// Shows a presenter's banner, prompts and activity above everything in a UIKit window's scene, for as long as it lives.
@MainActor
public final class RecoveryAlerts {
  private let registration: Registration

  /// Starts showing.
  ///
  /// - Parameters:
  ///   - presenter: What to show. This keeps it alive.
  ///   - window: The app's window. Make one `RecoveryAlerts` for each scene.
  ///   - views: How to draw it.
  public init(_ presenter: RecoveryPresenter, in window: UIWindow, views: RecoveryViews = RecoveryViews()) {
    registration = presenter.showPrompts(over: window, views: views)
  }
}

/// An empty view, which has the prompts shown in its scene for as long as it lives.
final class SceneAnchor: UIView {
  private var attach: (UIWindow) -> Registration? = { _ in nil }
  private var registration: Registration?

  convenience init(_ presenter: RecoveryPresenter, views: RecoveryViews) {
    self.init(frame: .zero)
    isUserInteractionEnabled = false
    attach = { presenter.showPrompts(over: $0, views: views) }
  }

  override func didMoveToWindow() {
    super.didMoveToWindow()
    // A full-screen cover takes this view out of its window, and the prompts must go on.
    if let window { registration = attach(window) }
  }
}

extension RecoveryPresenter {
  fileprivate func showPrompts(over window: UIWindow, views: RecoveryViews) -> Registration {
    let scene: AnyObject = window.windowScene ?? window
    return showPrompts(in: scene) { UIKitPromptWindow(self, views: views, over: window) }
  }
}
#endif
