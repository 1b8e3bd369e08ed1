extension CommandFailure {
  /// What went wrong, in more detail than the layer.
  public struct Kind: Sendable, Hashable, CustomStringConvertible {
    /// The kind's name.
    public let description: String
    let layer: Layer
    package let message: String

    package init(_ name: String, _ message: String, layer: Layer = .system) {
      description = name
      self.layer = layer
      self.message = message
    }

    /// Compares by name.
    public static func == (lhs: Kind, rhs: Kind) -> Bool { lhs.description == rhs.description }

    /// Hashes the name.
    public func hash(into hasher: inout Hasher) { hasher.combine(description) }

    /// The device has no network.
    public static let noNetwork: Kind = Kind("noNetwork", "There is no network connection.")
    /// There is no route to the host.
    public static let noRoute: Kind = Kind("noRoute", "The server cannot be reached.")
    /// The host's name could not be resolved.
    public static let dns: Kind = Kind("dns", "The server could not be found.")
    /// The host did not accept the connection.
    public static let refused: Kind = Kind("refused", "The server refused the connection.")
    /// The certificate is not trusted, or no secure connection could be agreed.
    public static let tls: Kind = Kind("tls", "A secure connection to the server could not be made.")
    /// An attempt took longer than its timeout.
    public static let timeout: Kind = Kind("timeout", "The request timed out.")
    /// The connection ended before any reply.
    public static let connectionLost: Kind = Kind("connectionLost", "The connection was lost.")
    /// The reply is cut short or is not valid HTTP.
    public static let damagedReply: Kind = Kind("damagedReply", "The server's reply was damaged.")
    /// The reply is over a size limit.
    public static let tooLarge: Kind = Kind("tooLarge", "The server's reply is over the size limit.")
    /// The request could not be built, or may not be sent as it is.
    public static let invalidRequest: Kind = Kind("invalidRequest", "The request is not valid.")
    /// A write was cancelled after it may have landed. Other cancellations throw `CancellationError`.
    public static let cancelled: Kind = Kind("cancelled", "The request was cancelled, but may have gone through.")
    /// The deadline passed before anything had failed.
    public static let deadline: Kind = Kind("deadline", "The deadline passed before the request was done.")
    /// A command that this one depends on did not succeed.
    public static let prerequisite: Kind = Kind("prerequisite", "An earlier step failed.")
    /// The command needs a sign-in, and there was none.
    public static let signInRequired: Kind = Kind("signInRequired", "Please sign in.")
    /// The user signed out or switched account.
    public static let accountChanged: Kind = Kind("accountChanged", "The account was signed out.")
    /// The command declined the only network that there was.
    public static let networkDeclined: Kind = Kind("networkDeclined", "This is not allowed on the current network.")
    /// A file or store on the device could not be read or written.
    public static let storage: Kind = Kind("storage", "Data on this device could not be read or saved.")
    /// A middleware threw an error of its own.
    public static let middleware: Kind = Kind("middleware", "The request could not be completed.")
    /// The status is outside the command's accepted set.
    public static let status: Kind = Kind("status", "The server could not complete the request.", layer: .http)
    /// A redirect was not followed.
    public static let redirect: Kind = Kind("redirect", "The server's redirect was not followed.", layer: .http)
    /// The reply's envelope holds an error.
    public static let application: Kind = Kind("application", "The server refused the request.", layer: .application)
    /// The body is not what the command expected.
    public static let payload: Kind = Kind("payload", "The server's reply was not as expected.", layer: .payload)
  }
}
