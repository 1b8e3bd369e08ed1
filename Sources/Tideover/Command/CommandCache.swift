/// A cache that a queue consults. The core knows only this much of it.
package protocol CommandCache: Sendable {
  /// The hooks for one GET, or nil to leave it alone.
  func hooks(for context: CacheContext) -> (any CommandHooks)?

  /// A write to the first of these URLs may have changed them all.
  func invalidate(_ urls: [AbsoluteURL]) async
}

/// One submitted GET, as a cache sees it.
package struct CacheContext: Sendable {
  /// With a whole URL and the queue's headers, and without credentials.
  package let request: HTTPRequest
  package let options: CommandOptions
  /// Set if the request will carry its credentials.
  package let signIn: (any SignInSource)?
  package let usesCookieJar: Bool
  package let clock: any RecoveryClock
  /// Submits the same command again, with other options.
  package let resubmit: @Sendable (CommandOptions) -> Void
}

/// Says who is signed in.
package protocol SignInSource: Sendable {
  /// The account, with its credentials unless they have expired.
  func identity() async throws -> (account: String, credentials: Credentials?)?
}
