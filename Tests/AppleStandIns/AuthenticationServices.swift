// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

@_exported import Foundation

#if os(macOS)
@_exported import AppKit

public typealias ASPresentationAnchor = NSWindow
#elseif !os(watchOS)
@_exported import UIKit

public typealias ASPresentationAnchor = UIWindow
#endif

@available(iOS 12, macOS 10.15, tvOS 16, watchOS 6.2, *)
public struct ASWebAuthenticationSessionError: Error {
  public enum Code: Int, Sendable {
    case canceledLogin = 1
  }

  public var code: Code { fatalError() }
}

@available(iOS 13, macOS 10.15, *) @available(tvOS, unavailable) @available(watchOS, unavailable)
@MainActor
public protocol ASWebAuthenticationPresentationContextProviding: NSObjectProtocol {
  #if !os(watchOS)
  func presentationAnchor(for session: ASWebAuthenticationSession) -> ASPresentationAnchor
  #endif
}

@available(iOS 12, macOS 10.15, tvOS 16, watchOS 6.2, *)
open class ASWebAuthenticationSession {
  @available(iOS 13, *) @available(tvOS, unavailable) @available(watchOS, unavailable)
  public var presentationContextProvider: (any ASWebAuthenticationPresentationContextProviding)? {
    get { fatalError() }
    set {}
  }
  @available(iOS 13, *) @available(tvOS, unavailable)
  public var prefersEphemeralWebBrowserSession: Bool {
    get { fatalError() }
    set {}
  }

  public init(url: URL, callbackURLScheme: String?, completionHandler: @escaping (URL?, (any Error)?) -> Void) {}

  @discardableResult
  public func start() -> Bool { fatalError() }
  @available(tvOS, unavailable)
  public func cancel() {}
}
