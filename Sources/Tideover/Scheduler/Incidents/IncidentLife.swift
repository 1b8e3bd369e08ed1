/// What an incident is about.
enum IncidentScope: Hashable {
  case device
  case origin(Origin)
  case account(AccountID)
  /// A write in doubt, named by its command's number, which unlike its id is never used again.
  case write(number: Int, Origin)

  var kind: IncidentKind {
    switch self {
    case .device: .offline
    case .origin: .server
    case .account: .auth
    case .write: .uncertain
    }
  }

  var origin: Origin? {
    switch self {
    case .origin(let origin), .write(_, let origin): origin
    case .device, .account: nil
    }
  }
}

/// One incident's dealings with its listener: when it is asked, and what it said.
struct IncidentLife {
  enum State: Equatable {
    /// The listener is to be called as soon as it may be.
    case due
    case asking(question: Int)
    /// The listener said Retry at this time, and no attempt has failed since.
    case retrying(since: Instant)
    case dismissed
    /// The offline notice was cancelled. It stays away, and later commands wait only for a bounded time.
    case abandoned
  }

  enum Action: Equatable {
    /// Call the listener, for this time in the incident's life.
    case ask(round: Int)
    case publishCount
    /// Tell the listener that the incident is over.
    case close
  }

  /// A listener that answers Retry without asking anyone is not called again sooner than this.
  static let minAskInterval: Double = 0.5

  private(set) var state: State = .due
  /// When the listener may next be called.
  private(set) var earliestAsk: Instant = -.infinity

  /// How often the listener has been called. While it is above zero, the listener knows of the incident.
  private var round: Int = 0
  private var publishedCount: Int = 0

  var isDismissed: Bool { state == .dismissed || state == .abandoned }
  var wasShown: Bool { round > 0 || isDismissed }
  /// Whether its prompt is open, or was dismissed.
  var isKnown: Bool { if case .asking = state { true } else { isDismissed } }

  /// Follows the number of commands that wait. `question` is a new number for a call, or nil if none can be made.
  mutating func review(waitingCount: Int, question: Int?, at now: Instant) -> [Action] {
    guard waitingCount > 0 else {
      defer { round = 0 }
      if !isDismissed { state = .due }
      return round > 0 ? [.close] : []
    }
    var actions: [Action] = round > 0 && publishedCount != waitingCount ? [.publishCount] : []
    publishedCount = waitingCount
    guard state == .due, let question, earliestAsk <= now else { return actions }
    state = .asking(question: question)
    round += 1
    earliestAsk = now + Self.minAskInterval
    actions.append(.ask(round: round))
    return actions
  }

  mutating func dismiss() { state = .dismissed }

  mutating func abandon() { state = .abandoned }

  mutating func awaitRetry(at now: Instant) { state = .retrying(since: now) }

  mutating func askAgain(notBefore time: Instant = -.infinity) {
    state = .due
    earliestAsk = max(earliestAsk, time)
  }

  /// The trouble goes on, as shown by an attempt that began at `start`. Only one begun after a Retry can refute it.
  mutating func troubleContinues(since start: Instant) {
    if case .retrying(let since) = state, since <= start { state = .due }
  }
}
