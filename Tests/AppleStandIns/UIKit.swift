// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, OneCasePerLine

@_exported import Foundation
@_exported import ImageIO

public struct UIBackgroundTaskIdentifier: Hashable, Sendable {
  public static let invalid: UIBackgroundTaskIdentifier = UIBackgroundTaskIdentifier()
}

@MainActor
open class UIApplication {
  public class var shared: UIApplication { fatalError() }
  nonisolated public class var willEnterForegroundNotification: Notification.Name { fatalError() }

  nonisolated public func beginBackgroundTask(
    withName name: String?, expirationHandler handler: (@MainActor @Sendable () -> Void)? = nil
  ) -> UIBackgroundTaskIdentifier { fatalError() }
  nonisolated public func endBackgroundTask(_ identifier: UIBackgroundTaskIdentifier) {}
}

open class UIImage {
  public init(cgImage: CGImage) {}
}

@MainActor
open class NSLayoutConstraint {
  public var isActive: Bool = false
}

@MainActor
open class NSLayoutAnchor {
  public func constraint(equalTo anchor: NSLayoutAnchor) -> NSLayoutConstraint { fatalError() }
  public func constraint(lessThanOrEqualTo anchor: NSLayoutAnchor) -> NSLayoutConstraint { fatalError() }
}

@MainActor
open class UILayoutGuide {
  public var topAnchor: NSLayoutAnchor { fatalError() }
}

@MainActor
open class UIView {
  public var isHidden: Bool = false
  public var translatesAutoresizingMaskIntoConstraints: Bool = true
  public var subviews: [UIView] { fatalError() }
  public var superview: UIView? { fatalError() }
  public var safeAreaLayoutGuide: UILayoutGuide { fatalError() }
  public var topAnchor: NSLayoutAnchor { fatalError() }
  public var centerXAnchor: NSLayoutAnchor { fatalError() }
  public var widthAnchor: NSLayoutAnchor { fatalError() }

  public init(frame: CGRect) {}
  public convenience init() { fatalError() }
  public func addSubview(_ view: UIView) {}
  public func bringSubviewToFront(_ view: UIView) {}
}

open class UIWindow: UIView {
  public var rootViewController: UIViewController?
}

open class UIImageView: UIView {
  public var image: UIImage?
}

open class UIActivityIndicatorView: UIView {
  public enum Style { case medium, large }

  public init(style: Style) { fatalError() }
  public func startAnimating() {}
  public func stopAnimating() {}
}

@MainActor
open class UIAction {
  public init(title: String = "", handler: @escaping @MainActor (UIAction) -> Void) {}
}

open class UIControl: UIView {
  public enum Event { case primaryActionTriggered }

  @available(iOS 14, *)
  public func addAction(_ action: UIAction, for events: Event) {}
}

open class UIButton: UIControl {
  @available(iOS 15, *)
  public struct Configuration {
    public var title: String?
    public var subtitle: String?

    public static func filled() -> Configuration { fatalError() }
  }

  public var configuration: Configuration?

  public convenience init(configuration: Configuration, primaryAction: UIAction? = nil) { fatalError() }
}

public enum UITextContentType { case username, password }
public enum UITextAutocapitalizationType { case none, words, sentences, allCharacters }

open class UITextField: UIControl {
  public var text: String?
  public var placeholder: String?
  public var isSecureTextEntry: Bool = false
  public var textContentType: UITextContentType?
  public var autocapitalizationType: UITextAutocapitalizationType = .sentences
}

@MainActor
open class UIViewController {
  public var presentedViewController: UIViewController? { fatalError() }
  public var presentingViewController: UIViewController? { fatalError() }
  public var isBeingDismissed: Bool { fatalError() }

  public func present(_ controller: UIViewController, animated: Bool, completion: (() -> Void)? = nil) {}
  public func dismiss(animated: Bool, completion: (() -> Void)? = nil) {}
}

@MainActor
open class UIAlertAction {
  public enum Style { case `default`, cancel, destructive }

  public init(title: String?, style: Style, handler: ((UIAlertAction) -> Void)? = nil) {}
}

open class UIAlertController: UIViewController {
  public enum Style { case actionSheet, alert }

  public var message: String?
  public var textFields: [UITextField]? { fatalError() }

  public init(title: String?, message: String?, preferredStyle: Style) {}
  public func addAction(_ action: UIAlertAction) {}
  public func addTextField(configurationHandler: ((UITextField) -> Void)? = nil) {}
}
