// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation
// Only on: macOS

@_exported import Foundation

@available(macOS 10.0, *)
@MainActor
open class NSWindow {
  public init() {}
}
