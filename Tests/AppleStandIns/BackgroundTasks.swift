// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation
// Only on: iOS Catalyst tvOS visionOS

@_exported import Foundation

@available(iOS 13, tvOS 13, visionOS 1, *)
public class BGTask {
  public var expirationHandler: (() -> Void)?

  public func setTaskCompleted(success: Bool) {}
}

@available(iOS 13, tvOS 13, visionOS 1, *)
public class BGTaskRequest {}

@available(iOS 13, tvOS 13, visionOS 1, *)
public class BGProcessingTaskRequest: BGTaskRequest {
  public var requiresNetworkConnectivity: Bool = false

  public init(identifier: String) {}
}

@available(iOS 13, tvOS 13, visionOS 1, *)
public class BGTaskScheduler {
  public class var shared: BGTaskScheduler { fatalError() }

  @available(iOSApplicationExtension, unavailable)
  @available(tvOSApplicationExtension, unavailable)
  @available(macCatalystApplicationExtension, unavailable)
  @available(visionOSApplicationExtension, unavailable)
  @discardableResult
  public func register(
    forTaskWithIdentifier identifier: String, using queue: DispatchQueue?, launchHandler: @escaping (BGTask) -> Void
  ) -> Bool { fatalError() }

  public func submit(_ taskRequest: BGTaskRequest) throws {}

  public func cancel(taskRequestWithIdentifier identifier: String) {}
}
