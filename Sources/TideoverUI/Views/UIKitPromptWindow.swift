#if os(iOS) || os(tvOS) || os(visionOS)
import SwiftUI
import UIKit

/// A `UIWindow` above the level of alerts. In an app extension it is a view on top of the extension's own window.
@MainActor
final class UIKitPromptWindow: PromptWindow {
  private let container: Container = Container()
  private let ownWindow: OverlayWindow?
  /// The window, or the view that stands in for it.
  private let surface: UIView
  private weak var appWindow: UIWindow?
  private weak var lastKeyWindow: UIWindow?
  private var bannerFrame: CGRect = .zero

  init(_ presenter: RecoveryPresenter, views: RecoveryViews, over appWindow: UIWindow) {
    self.appWindow = appWindow
    let host = UIHostingController(rootView: PromptLayerView(presenter: presenter, views: views))
    let view = OverlayView(frame: appWindow.bounds)
    view.autoresizingMask = [.flexibleWidth, .flexibleHeight]
    ownWindow = Bundle.main.canAddWindows ? OverlayWindow(frame: appWindow.frame) : nil
    surface = ownWindow ?? view
    host.rootView.onBannerFrame = { [weak self] in self?.bannerFrame = $0 }
    host.view.backgroundColor = .clear
    view.takesTouch = { [weak self] in presenter.layer.takesTouch(at: $0, bannerFrame: self?.bannerFrame ?? .zero) }
    container.appWindow = appWindow
    container.view = view
    container.addChild(host)
    view.fill(with: host.view)
    host.didMove(toParent: container)
    ownWindow?.takesTouch = view.takesTouch
    ownWindow?.windowLevel = UIWindow.Level(rawValue: UIWindow.Level.alert.rawValue + 1)
    ownWindow?.rootViewController = container
  }

  var isKey: Bool { ownWindow?.isKeyWindow == true }

  func setMode(_ mode: PromptLayer.Mode) {
    if let appWindow, mode != .hidden {
      // The app's window may have had no scene at first.
      if let scene = appWindow.windowScene { ownWindow?.windowScene = scene }
      if let ownWindow { ownWindow.frame = appWindow.frame } else { appWindow.fill(with: surface) }
      surface.overrideUserInterfaceStyle = appWindow.overrideUserInterfaceStyle
      surface.tintColor = appWindow.tintColor
    } else if ownWindow == nil {
      surface.removeFromSuperview()
    }
    surface.isHidden = mode == .hidden
    surface.accessibilityViewIsModal = mode == .modal
  }

  func takeKey() {
    lastKeyWindow = ownWindow?.windowScene?.keyWindow
    ownWindow?.makeKey()
  }

  func returnKey() { (lastKeyWindow ?? appWindow)?.makeKey() }

  func post(_ notice: VoiceOverNotice) {
    switch notice {
    case .announcement(let text): UIAccessibility.post(notification: .announcement, argument: text)
    case .screenChanged:
      // SwiftUI draws the change later in this turn of the run loop.
      Task { UIAccessibility.post(notification: .screenChanged, argument: nil) }
    }
  }
}

private final class OverlayWindow: UIWindow {
  var takesTouch: (CGPoint) -> Bool = { _ in false }

  override func hitTest(_ point: CGPoint, with event: UIEvent?) -> UIView? {
    takesTouch(point) ? super.hitTest(point, with: event) : nil
  }
}

private final class OverlayView: UIView {
  var takesTouch: (CGPoint) -> Bool = { _ in false }

  override func point(inside point: CGPoint, with event: UIEvent?) -> Bool { takesTouch(point) }
}

/// UIKit asks the topmost window about the status bar and rotation, so this one gives the app's answers.
private final class Container: UIViewController {
  weak var appWindow: UIWindow?

  #if os(iOS)
  private var appController: UIViewController? {
    var controller = appWindow?.rootViewController
    while let presented = controller?.presentedViewController { controller = presented }
    return controller
  }

  override var childForStatusBarStyle: UIViewController? { appController }
  override var childForStatusBarHidden: UIViewController? { appController }
  override var supportedInterfaceOrientations: UIInterfaceOrientationMask {
    appController?.supportedInterfaceOrientations ?? super.supportedInterfaceOrientations
  }
  #endif
}

extension UIView {
  fileprivate func fill(with view: UIView) {
    view.frame = bounds
    view.autoresizingMask = [.flexibleWidth, .flexibleHeight]
    addSubview(view)
  }
}
#endif
