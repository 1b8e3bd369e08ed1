// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, OneCasePerLine
// Only on: iOS Catalyst tvOS visionOS watchOS

@_exported import Foundation
@_exported import ImageIO

@available(iOS 2, tvOS 9, watchOS 2, *)
open class UIImage {
  public init(cgImage: CGImage) {}
}

@available(iOS 2, tvOS 9, watchOS 2, *)
open class UIColor {
  public class var clear: UIColor { fatalError() }
}

// On watchOS, UIKit has no application, views or windows.
#if !os(watchOS)
@available(iOS 4, tvOS 9, *)
public struct UIBackgroundTaskIdentifier: Hashable, Sendable {
  public static let invalid: UIBackgroundTaskIdentifier = UIBackgroundTaskIdentifier()
}

/// In the SDK both methods are optional, and the second is the async form of one with a completion handler.
@available(iOS 2, tvOS 9, *)
@MainActor
public protocol UIApplicationDelegate: AnyObject {
  func application(
    _ application: UIApplication, didFinishLaunchingWithOptions launchOptions: [UIApplication.LaunchOptionsKey: Any]?
  ) -> Bool
  @available(iOS 7, *)
  func application(_ application: UIApplication, handleEventsForBackgroundURLSession identifier: String) async
}

@available(iOS 2, tvOS 9, *)
@MainActor
open class UIApplication {
  public struct LaunchOptionsKey: Hashable, Sendable {}

  @available(iOSApplicationExtension, unavailable) @available(tvOSApplicationExtension, unavailable)
  public class var shared: UIApplication { fatalError() }
  nonisolated public class var didBecomeActiveNotification: Notification.Name { fatalError() }
  @available(iOS 4, *)
  nonisolated public class var didEnterBackgroundNotification: Notification.Name { fatalError() }
  @available(iOS 4, *)
  nonisolated public class var willEnterForegroundNotification: Notification.Name { fatalError() }

  @available(iOS 7, *)
  nonisolated public func beginBackgroundTask(
    withName name: String?, expirationHandler handler: (@MainActor @Sendable () -> Void)? = nil
  ) -> UIBackgroundTaskIdentifier { fatalError() }
  @available(iOS 4, *)
  nonisolated public func endBackgroundTask(_ identifier: UIBackgroundTaskIdentifier) {}
}

@available(iOS 2, tvOS 9, *)
@MainActor
open class UIEvent {}

@available(iOS 12, tvOS 10, *)
public enum UIUserInterfaceStyle { case unspecified, light, dark }

@available(iOS 2, tvOS 9, *)
@MainActor
open class UIView {
  public struct AutoresizingMask: OptionSet, Sendable {
    public static let flexibleWidth: AutoresizingMask = AutoresizingMask(rawValue: 2)
    public static let flexibleHeight: AutoresizingMask = AutoresizingMask(rawValue: 16)

    public let rawValue: UInt

    public init(rawValue: UInt) { self.rawValue = rawValue }
  }

  public var frame: CGRect = .zero
  public var bounds: CGRect = .zero
  public var autoresizingMask: AutoresizingMask = []
  public var backgroundColor: UIColor?
  public var isHidden: Bool = false
  public var isUserInteractionEnabled: Bool = true
  @available(iOS 5, *)
  public var accessibilityViewIsModal: Bool = false
  @available(iOS 7, *)
  public var tintColor: UIColor?
  @available(iOS 13, tvOS 13, *)
  public var overrideUserInterfaceStyle: UIUserInterfaceStyle = .unspecified
  public var subviews: [UIView] { fatalError() }
  public var superview: UIView? { fatalError() }
  public var window: UIWindow? { fatalError() }

  public init(frame: CGRect) {}
  public required init?(coder: NSCoder) {}
  public convenience init() { fatalError() }

  public func addSubview(_ view: UIView) {}
  public func removeFromSuperview() {}
  open func didMoveToWindow() {}
  open func hitTest(_ point: CGPoint, with event: UIEvent?) -> UIView? { fatalError() }
  open func point(inside point: CGPoint, with event: UIEvent?) -> Bool { fatalError() }
}

@available(iOS 2, tvOS 9, *)
open class UIImageView: UIView {
  public var image: UIImage?
}

@available(iOS 2, tvOS 9, *)
open class UIWindow: UIView {
  public struct Level: Sendable {
    public static let alert: Level = Level(rawValue: 2000)

    public let rawValue: CGFloat

    public init(rawValue: CGFloat) { self.rawValue = rawValue }
  }

  @available(iOS 4, *)
  public var rootViewController: UIViewController?
  public var windowLevel: Level = .alert
  @available(iOS 13, tvOS 13, *)
  public weak var windowScene: UIWindowScene?
  public var isKeyWindow: Bool { fatalError() }

  public func makeKey() {}
}

@available(iOS 13, tvOS 13, *)
@MainActor
open class UIWindowScene {
  @available(iOS 15, tvOS 15, *)
  public var keyWindow: UIWindow? { fatalError() }
}

@available(iOS 6, *) @available(tvOS, unavailable)
public struct UIInterfaceOrientationMask {}

@available(iOS 2, tvOS 9, *)
@MainActor
open class UIViewController {
  public var view: UIView = UIView()
  @available(iOS 5, *)
  public var presentedViewController: UIViewController? { fatalError() }
  @available(iOS 7, *) @available(tvOS, unavailable) @available(visionOS, deprecated: 1)
  open var childForStatusBarStyle: UIViewController? { fatalError() }
  @available(iOS 7, *) @available(tvOS, unavailable) @available(visionOS, deprecated: 1)
  open var childForStatusBarHidden: UIViewController? { fatalError() }
  @available(iOS 6, *) @available(tvOS, unavailable)
  open var supportedInterfaceOrientations: UIInterfaceOrientationMask { fatalError() }

  public init(nibName: String?, bundle: Bundle?) {}
  public required init?(coder: NSCoder) {}
  public convenience init() { fatalError() }

  @available(iOS 5, *)
  public func addChild(_ controller: UIViewController) {}
  @available(iOS 5, *)
  open func didMove(toParent parent: UIViewController?) {}
}

@available(iOS 3, tvOS 9, *)
public enum UIAccessibility {
  public enum Notification { case announcement, screenChanged }

  @MainActor
  public static func post(notification: Notification, argument: Any?) {}
}
#endif
