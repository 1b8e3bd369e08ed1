/// A token bucket that retries share, so that many failing commands cannot flood a server together.
struct RetryBudget {
  /// The retries that may go at once: enough for a screen's worth of requests that failed together.
  private static let capacity: Double = 20
  /// Each success pays for this many retries, so the budget never slows an endpoint that mostly works.
  private static let tokensPerSuccess: Double = 2
  /// Successes can save up for a burst of failures, but not without end.
  private static let maxSavedTokens: Double = 100
  /// Waiting for slightly more than is missing keeps rounding from leaving the bucket just short.
  private static let roundingMargin: Double = 0.001

  private var tokens: Double = capacity
  private var updatedAt: Instant = -.infinity

  /// Takes a token and returns nil, or returns when there will be one.
  mutating func take(refillingPerSecond rate: Int, at now: Instant) -> Instant? {
    let rate = Double(max(rate, 1))
    let refilled = min(tokens + (now - updatedAt) * rate, Self.capacity)
    tokens = max(tokens, refilled)
    updatedAt = now
    guard tokens >= 1 else { return now + (1 - tokens + Self.roundingMargin) / rate }
    tokens -= 1
    return nil
  }

  mutating func succeeded() { tokens = min(tokens + Self.tokensPerSuccess, Self.maxSavedTokens) }
}
