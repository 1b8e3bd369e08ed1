// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

import Foundation
import FoundationNetworking

@available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, visionOS 1, *)
extension URLRequest {
  public var allowsExpensiveNetworkAccess: Bool {
    get { fatalError() }
    set { fatalError() }
  }
  public var allowsConstrainedNetworkAccess: Bool {
    get { fatalError() }
    set { fatalError() }
  }
}

extension ProcessInfo {
  @available(iOS 8.2, tvOS 9, watchOS 2, visionOS 1, *)
  @available(macOS, unavailable)
  public func performExpiringActivity(withReason reason: String, using block: @escaping @Sendable (Bool) -> Void) {}
}

// Linux has these too, marked as unavailable.
extension FoundationNetworking.URLSessionConfiguration {
  @available(iOS 8, macOS 10.10, tvOS 9, watchOS 2, visionOS 1, *)
  public class func background(withIdentifier identifier: String) -> FoundationNetworking.URLSessionConfiguration {
    fatalError()
  }

  @available(iOS 8, macOS 10.10, tvOS 9, watchOS 2, visionOS 1, *)
  public var sharedContainerIdentifier: String? {
    get { fatalError() }
    set { fatalError() }
  }
}
