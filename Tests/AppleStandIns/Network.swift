// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, OneCasePerLine

import Dispatch

@available(iOS 12, macOS 10.14, tvOS 12, watchOS 6, visionOS 1, *)
public struct NWInterface {
  public enum InterfaceType: Sendable {
    case other, wifi, cellular, wiredEthernet, loopback
  }
}

@available(iOS 12, macOS 10.14, tvOS 12, watchOS 6, visionOS 1, *)
public struct NWPath: Sendable {
  public enum Status: Sendable {
    case satisfied, unsatisfied, requiresConnection
  }

  @available(iOS 14.2, macOS 11, tvOS 14.2, watchOS 7.1, visionOS 1, *)
  public enum UnsatisfiedReason: Sendable {
    case notAvailable, cellularDenied, wifiDenied, localNetworkDenied
  }

  @available(iOS 14.2, macOS 11, tvOS 14.2, watchOS 7.1, visionOS 1, *)
  public var unsatisfiedReason: UnsatisfiedReason { fatalError() }
  public let status: Status
  public let isExpensive: Bool
  @available(iOS 13, macOS 10.15, tvOS 13, watchOS 6, visionOS 1, *)
  public let isConstrained: Bool

  public func usesInterfaceType(_ type: NWInterface.InterfaceType) -> Bool { fatalError() }
}

@available(iOS 12, macOS 10.14, tvOS 12, watchOS 6, visionOS 1, *)
public final class NWPathMonitor: @unchecked Sendable {
  public var pathUpdateHandler: (@Sendable (NWPath) -> Void)?

  public init() {}
  public func start(queue: DispatchQueue) {}
  public func cancel() {}
}
