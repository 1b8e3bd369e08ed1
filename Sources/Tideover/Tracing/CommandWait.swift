import Foundation

/// Why a command is not running, and until when. ``AnyCommandHandle/currentWait`` gives it.
public struct CommandWait: Sendable, Hashable {
  /// What a command waits for.
  public struct Reason: Sendable, Hashable, CustomStringConvertible {
    /// The reason in a few English words, for a log.
    public let description: String

    /// A command that it depends on has not finished, or the cache is being searched.
    public static let prerequisite: Reason = Reason(description: "an earlier step")
    /// Its queue is paused.
    public static let paused: Reason = Reason(description: "the paused queue")
    /// Other commands have all the slots that it may use.
    public static let slot: Reason = Reason(description: "a free slot")
    /// It has failed, or too many like it have, and it pauses before its next attempt.
    public static let backoff: Reason = Reason(description: "its backoff")
    /// The device is offline.
    public static let offline: Reason = Reason(description: "the network")
    /// Its options rule out the current network, as they can a cellular one.
    public static let otherNetwork: Reason = Reason(description: "another network")
    /// Its server is down, or the one that has to refresh its token is.
    public static let server: Reason = Reason(description: "the server")
    /// The server has asked for a pause with `Retry-After`.
    public static let retryAfter: Reason = Reason(description: "the server's Retry-After")
    /// Its credentials are being read, refreshed or tried.
    public static let credentials: Reason = Reason(description: "credentials")
    /// The user has to sign in.
    public static let login: Reason = Reason(description: "a login")
    /// It is a write in doubt, and the server or the user is being asked whether it happened.
    public static let confirmation: Reason = Reason(description: "word of whether it was applied")
  }

  /// What it waits for.
  public let reason: Reason
  /// When the pause ends or, in an outage, when the next probe is due. It is nil if no time will end the wait.
  public let until: Date?
}
