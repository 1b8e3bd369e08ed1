import Tideover
import TideoverSupport

/// The directives of a `Cache-Control` header.
struct CacheControl {
  private let directives: [(name: String, value: String?)]

  init(_ headers: HTTPHeaders) { directives = HeaderList.items(in: headers["Cache-Control"] ?? "") }

  func has(_ name: String) -> Bool { directives.contains { $0.name == name } }

  /// A directive's seconds. Of several the smallest counts, and one that is no number counts as `invalid`.
  func seconds(_ name: String, invalid: Double = 0) -> Double? {
    directives.filter { $0.name == name }.map { $0.value.flatMap(Self.seconds) ?? invalid }.min()
  }

  static func seconds(_ text: String) -> Double? {
    !text.isEmpty && text.utf8.allSatisfy(\.isDigit) ? Double(text).map { min($0, 2_147_483_648) } : nil
  }
}
