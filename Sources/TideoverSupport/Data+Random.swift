import Foundation

extension Data {
  /// Makes this many bytes from the system's secure generator.
  package init(randomCount count: Int) { self.init((0..<count).map { _ in UInt8.random(in: .min ... .max) }) }
}
