extension Duration {
  @inlinable package var seconds: Double {
    let (whole, attoseconds) = components
    return Double(whole) + Double(attoseconds) * 1e-18
  }

  /// Clamps to between zero and about thirty years, where `.seconds(_:)` would trap.
  package init(clampingSeconds seconds: Double) {
    self = .nanoseconds(Int64(((seconds > 0 ? Swift.min(seconds, 1e9) : 0) * 1e9).rounded()))
  }
}
