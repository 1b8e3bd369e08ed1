import Foundation
import Tideover

/// The address of one app on one device.
public struct DeviceToken: Sendable, Hashable, CustomStringConvertible {
  /// The token in lower-case hexadecimal.
  public let description: String

  /// Reads hexadecimal, also in the old `<1a2b3c4d …>` form. It throws a `CommandFailure` for anything else.
  public init(_ text: String) throws {
    var digits = text.utf8.filter { !$0.isBlank }[...]
    if digits.first == UInt8(ascii: "<"), digits.last == UInt8(ascii: ">") { digits = digits.dropFirst().dropLast() }
    // Tokens have 32 bytes or more, and Apple asks that no one size be assumed.
    guard (64...512).contains(digits.count), digits.count.isMultiple(of: 2), digits.allSatisfy(\.isHexDigit) else {
      throw CommandFailure.invalidPush(
        "The device token \(text.prefix(80).debugDescription) is not an even number, 64 or more, of hexadecimal digits."
      )
    }
    description = String(decoding: digits.map(\.lowercased), as: UTF8.self)
  }
}

extension CommandFailure {
  static func invalidPush(_ reason: String) -> CommandFailure { CommandFailure(.invalidRequest, message: reason) }
}
