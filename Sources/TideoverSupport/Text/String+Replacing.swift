import Foundation

extension StringProtocol {
  /// Replaces each run of exactly these characters.
  ///
  /// Foundation's default comparison misses a match that an accent follows, and on Linux it can crash on a NUL.
  package func replacingExactly(_ target: String, with replacement: String) -> String {
    replacingOccurrences(of: target, with: replacement, options: .literal)
  }
}
