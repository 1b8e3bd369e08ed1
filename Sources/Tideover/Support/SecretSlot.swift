import Foundation

/// A place for one small secret: a private file, or an item in the Keychain.
///
/// What a store does with it is written once, in extensions, so that both kinds keep the same rules.
protocol SecretSlot: Sendable {
  /// Names the place at the start of an error's text.
  var place: String { get }

  /// Returns nil if nothing is stored.
  func read() throws -> Data?

  /// With nil, it removes what is stored.
  func replace(with data: Data?) throws
}
