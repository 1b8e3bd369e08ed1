/// A module's setting that gives commands a stage. It works from the settings of a command's options, or of its queue.
package protocol StageMaker: Sendable {
  /// Where its stage nests; the lower, the further out. The outbox is at 100, the cache 200, transfers and live
  /// connections 300, images 400.
  var position: Int { get }

  /// The stage for one submitted command, or nil to leave it alone. Throwing fails the command as invalid.
  func makeStage(for command: any SubmittedCommand) throws -> (any CommandStage)?
}

/// One submitted command, as the maker of a stage sees it.
package protocol SubmittedCommand: Sendable {
  var queue: CommandQueue { get }
  /// With a whole URL and the queue's headers, and without credentials.
  var request: HTTPRequest { get }
  var options: CommandOptions { get }
  /// The authenticator whose credentials the request will carry, if any.
  var authenticator: Authenticator? { get }
  /// Whether only the server's own reply will do: for a login, a reconcile step, a stored command or a streamed body.
  var needsServer: Bool { get }

  /// Submits the same command again, with other options.
  func resubmit(with options: CommandOptions)
}
