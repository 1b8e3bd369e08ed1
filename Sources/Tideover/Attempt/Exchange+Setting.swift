/// Whoever times an attempt, and can stop it.
protocol AttemptSupervisor: AnyObject, Sendable {
  /// Asked before each hop. False means that the command has been stopped.
  func mayTransmit() -> Bool

  /// This many more bytes of the request or the reply have crossed the network.
  func moved(bytes: Int)
}

extension Exchange {
  /// What differs between the attempts of one command.
  struct Setting: Sendable {
    var number: Int
    /// Counts every start of the command, restarts included.
    var startCount: Int
    var isRestart: Bool
    var isInDoubt: Bool
    var restartRule: RestartRule
    /// Whether the monitor says that there is no network, and the origin would need one.
    var isOffline: Bool
    /// Whether a stored reply will stand in if the attempt fails.
    var hasFallback: Bool
    var supervisor: any AttemptSupervisor
    /// The GET that fetches the result, if an earlier attempt's write was answered with a redirect.
    var resultFetch: Redirect?
    var authorize: (@Sendable (inout HTTPRequest, Credentials) throws -> Void)?
    var credentials: Credentials?
    var monitor: TransferMonitor?
    var replayGuard: ReplayGuard?
  }

  /// What the attempt did.
  struct Record: Sendable {
    /// The delivery of the hop that carried the request itself.
    var delivery: Delivery = .notSent
    /// The status of the reply to the request itself, as opposed to a GET that fetched its result.
    var status: Int?
    var resultFetch: Redirect?
    /// Whether a write was sent again to a new address. The old one may have applied it, whatever the new one says.
    var wasMoved: Bool = false
    /// Whether the command's own origin replied to any hop.
    var wasAnswered: Bool = false
    var leftOrigin: Bool = false
    /// Whether the last hop carried credentials.
    var wasAuthorized: Bool = false
    var reachedTransport: Bool = false
    var isSending: Bool = false
    /// The token of the last hop that had one.
    var secret: String?
    /// What the last hop of a keyed write was authorized with, by the queue or by hand.
    var keyedToken: String?
  }
}
