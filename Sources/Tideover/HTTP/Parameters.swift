/// Names and values for a query or a form, in order; a name may repeat, and a nil value is left out.
public struct Parameters: Sendable, ExpressibleByDictionaryLiteral {
  /// The pairs as `a=1&b=2`, with everything but unreserved characters escaped.
  private(set) var encoded: String = ""

  /// Makes parameters from names and unescaped values.
  public init(dictionaryLiteral elements: (String, String?)...) {
    for (name, value) in elements { add(name, value) }
  }

  /// Makes parameters from a dictionary, sorted by name.
  public init(_ dictionary: [String: String]) {
    for (name, value) in dictionary.sorted(by: <) { add(name, value) }
  }

  /// Adds a name and an unescaped value.
  public mutating func add(_ name: String, _ value: String?) {
    guard let value else { return }
    encoded += (encoded.isEmpty ? "" : "&") + name.percentEncoded + "=" + value.percentEncoded
  }
}
