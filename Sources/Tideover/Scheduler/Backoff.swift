import TideoverSupport

/// Exponential backoff with jitter. It is the scheduler's only source of randomness.
struct Backoff {
  /// Short enough that a user does not notice one retry.
  private static let firstDelay: Double = 0.1
  /// Even a policy of zero must let time pass, or retries would spin.
  private static let shortestDelay: Double = 0.001
  /// Each delay is cut by up to half at random, so that clients do not move in step.
  private static let jitter: ClosedRange<Double> = 0.5...1
  /// More doublings than any cap needs, and few enough not to overflow.
  private static let maxDoublings: Int = 30

  private let longestDelay: Double
  private var random: SeededRandom

  init(policy: RecoveryPolicy, seed: UInt64) {
    longestDelay = policy.maxProbeInterval.seconds
    random = SeededRandom(seed: seed)
  }

  /// How long to wait after this many failures in a row. `cap` replaces the policy's longest delay.
  mutating func delay(after failures: Int, cap: Double? = nil) -> Double {
    let doublings = min(max(failures - 1, 0), Self.maxDoublings)
    let full = min(Self.firstDelay * Double(1 << doublings), cap ?? longestDelay)
    return max(full, Self.shortestDelay) * Double.random(in: Self.jitter, using: &random)
  }

  mutating func randomIndex(below count: Int) -> Int { Int.random(in: 0..<count, using: &random) }
}
