import TideoverSupport

/// Why a wait group's commands may not start.
struct Hold: Equatable {
  enum Reason {
    case signIn
    /// One command is trying a password for all the others.
    case passwordTrial
    case declinedNetwork
    /// An outage, or a `Retry-After`.
    case origin
  }

  /// How long a command that has a stored reply waits: just enough for a probe that is due to be this command.
  private static let patienceWithFallback: Double = 0.5

  var reason: Reason
  /// The origin whose trouble it is: the group's own, or that of the refresh which the group waits for.
  var origin: OriginID?
  /// When the trouble began that counts against the commands' bounded wait.
  var since: Instant?
  /// The incident that it amounts to.
  var scope: IncidentScope?

  /// Works out afresh what holds a group. `refresh` is what holds its account's refresh, if one is under way.
  static func on(
    _ key: WaitGroup.Key, previous: Hold?, signIn: AccountSignIn.Availability, refresh: Hold?, origins: Origins,
    at now: Instant
  ) -> Hold? {
    var hold: Hold
    if let account = key.account, signIn == .awaited || signIn == .needsLogin {
      hold = Hold(reason: .signIn)
      if signIn == .needsLogin {
        hold.scope = .account(account)
        hold.since = now
      } else if refresh?.reason == .origin {
        hold.origin = refresh?.origin
      }
    } else if key.declines(origins.network.status), !origins[key.origin].origin.isLoopback {
      hold = Hold(reason: .declinedNetwork, since: now)
    } else if signIn == .trialInFlight, origins[key.origin].outage == nil {
      hold = Hold(reason: .passwordTrial)
    } else if origins[key.origin].holdingSince != nil {
      hold = Hold(reason: .origin, origin: key.origin)
    } else {
      return nil
    }
    if let origin = hold.origin {
      hold.scope = origins[origin].incidentScope(at: now)
      hold.since = origins[origin].holdingSince
    }
    // One trouble can turn into another, and the wait goes on counting.
    if hold.since != nil || previous?.reason == .signIn { hold.since = previous?.since ?? hold.since }
    return hold
  }

  /// Whether a group's commands count in the incident. One with a stored reply is about to use that instead.
  func prompts(for key: WaitGroup.Key) -> Bool { key.isExplicit && !(key.hasFallback && origin != nil) }

  /// How long a group's commands wait. `isAttended` says whether a listener is there to deal with the trouble.
  func patience(of key: WaitGroup.Key, isAttended: Bool, policy: RecoveryPolicy) -> Double {
    let attended = policy.maxWaitWithListener?.seconds ?? .infinity
    if key.hasFallback, origin != nil || reason == .declinedNetwork { return Self.patienceWithFallback }
    if key.isDurable { return attended }
    guard key.isExplicit else { return policy.maxImplicitWait.seconds }
    if reason == .declinedNetwork { return .infinity }
    return isAttended ? attended : policy.maxWaitWithoutListener.seconds
  }

  /// The failure that a command reports if it ends while it is held.
  func cause(in origins: Origins, wasShown: Bool) -> WaitCause {
    let failure: CommandFailure? =
      switch reason {
      case _ where origin != nil: origin.flatMap { origins[$0].lastFailure?.shared }
      case .declinedNetwork: CommandFailure(.networkDeclined)
      default: CommandFailure(.signInRequired)
      }
    return WaitCause(failure: failure, replacesOwnFailure: reason == .signIn && origin != nil, wasShown: wasShown)
  }
}

extension WaitGroup.Key {
  fileprivate func declines(_ network: NetworkStatus) -> Bool {
    (network.isExpensive && !allowsExpensive) || (network.isConstrained && !allowsConstrained)
  }
}
