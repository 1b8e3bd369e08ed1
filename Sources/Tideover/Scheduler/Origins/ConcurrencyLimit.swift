/// How many attempts each queue may have in flight at one origin: halved under pressure, and grown back by one a round.
struct ConcurrencyLimit {
  /// A limit that has grown to this is dropped. Queues seldom allow more, and the origin has shown that it copes.
  private static let unlimitedAt: Double = 64
  /// The limit grows only if replies would then still use less than this share of their timeout.
  private static let maxShareOfTimeout: Double = 0.75

  private var limit: Double?
  /// The number of the latest attempt that had started when the limit last shrank.
  private var shrankAfter: Int = 0
  /// Whether it shrank because the link is slow, so that more attempts would make each take longer.
  private var isLinkBound: Bool = false

  /// Nil is no limit beyond the queue's own.
  var current: Int? { limit.map { Int($0) } }

  /// Whether this attempt ran in a crowd that the limit has thinned since.
  func hasShrunk(since attempt: Int) -> Bool { attempt <= shrankAfter }

  /// Attempts that ran together fail together, so only the first of them to fail shrinks the limit.
  mutating func shrink(after attempt: Int, lastStarted: Int, inFlight: Int, isLinkBound: Bool) {
    guard !hasShrunk(since: attempt) else { return }
    limit = Double(max(min(inFlight, current ?? .max) / 2, 1))
    shrankAfter = lastStarted
    self.isLinkBound = isLinkBound
  }

  mutating func succeeded(usingShareOfTimeout share: Double) {
    guard let old = limit else { return }
    if isLinkBound, share * (old + 1) / old >= Self.maxShareOfTimeout { return }
    let grown = old + 1 / old
    limit = grown < Self.unlimitedAt ? grown : nil
  }
}
