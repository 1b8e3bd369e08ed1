// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

import Dispatch

// Every version of each platform has these.
public protocol DispatchSourceMemoryPressure: DispatchSourceProtocol {}

extension DispatchSource {
  public struct MemoryPressureEvent: OptionSet, Sendable {
    public static let warning: MemoryPressureEvent = MemoryPressureEvent(rawValue: 2)
    public static let critical: MemoryPressureEvent = MemoryPressureEvent(rawValue: 4)

    public let rawValue: UInt

    public init(rawValue: UInt) { self.rawValue = rawValue }
  }

  public static func makeMemoryPressureSource(eventMask: MemoryPressureEvent, queue: DispatchQueue? = nil)
    -> any DispatchSourceMemoryPressure
  { fatalError() }
}
