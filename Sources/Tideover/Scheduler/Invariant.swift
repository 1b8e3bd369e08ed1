/// A rule that a part of the scheduler has broken. It is always a bug in the scheduler.
struct BrokenInvariant: Error, CustomStringConvertible {
  let description: String
}

/// States one invariant. `rule` says what must hold, and what would go wrong otherwise.
func invariant(_ holds: Bool, _ rule: StaticString) throws {
  guard holds else { throw BrokenInvariant(description: "\(rule)") }
}
