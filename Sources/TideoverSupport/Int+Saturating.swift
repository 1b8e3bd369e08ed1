extension Int {
  /// The sum of two counts, or `Int.max` if it is more. On watchOS, whose `Int` has 32 bits, that is only 2 GB.
  package func addingUpToMax(_ count: Int) -> Int {
    let (sum, didOverflow) = addingReportingOverflow(count)
    return didOverflow ? .max : sum
  }
}
