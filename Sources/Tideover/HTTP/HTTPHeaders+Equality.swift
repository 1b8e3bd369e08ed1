import TideoverSupport

extension HTTPHeaders: Hashable {
  /// Whether both mean the same: the case of names does not count, and order counts only among fields of one name.
  public static func == (lhs: HTTPHeaders, rhs: HTTPHeaders) -> Bool {
    lhs.isIdentical(to: rhs) || lhs.valuesByName == rhs.valuesByName
  }

  /// Hashes what `==` compares.
  public func hash(into hasher: inout Hasher) { hasher.combine(valuesByName) }

  private var valuesByName: [String: [String]] {
    fields.reduce(into: [:]) { $0[$1.name.lowercased(), default: []].append($1.value) }
  }
}

extension HTTPHeaders.Field: Hashable {
  /// Compares the names without regard to case, and the values exactly.
  public static func == (lhs: Self, rhs: Self) -> Bool {
    lhs.name.lowercased() == rhs.name.lowercased() && lhs.value == rhs.value
  }

  /// Hashes what `==` compares.
  public func hash(into hasher: inout Hasher) {
    hasher.combine(name.lowercased())
    hasher.combine(value)
  }
}
