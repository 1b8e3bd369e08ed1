import Foundation
import TideoverSupport

extension CommandQueue {
  /// What a queue works with.
  public struct Configuration: Sendable {
    /// The center that handles trouble; nil gives the queue one of its own.
    public var recovery: RecoveryCenter?
    /// The source of credentials.
    public var authenticator: Authenticator?
    /// What carries requests; nil is a ``SystemTransport`` that all queues share.
    public var transport: (any Transport)?
    /// What every attempt passes through, outermost first.
    public var middleware: [any Middleware] = []
    /// The JSON encoder, decoder and envelope.
    public var coder: Coder = Coder()
    /// Headers for each request that does not set them itself. With a base URL, other origins get only those that
    /// can hold no secret, such as `Accept`.
    public var headers: HTTPHeaders = [:]
    /// Computes headers afresh for each attempt, such as a time stamp or an attestation token.
    ///
    /// They replace headers of the same name, and are in place before any middleware runs. Other origins get them by the
    /// rule for ``headers``. Throwing fails the command, unsent, as `middleware`.
    public var headersForAttempt: (@Sendable (HTTPRequest) async throws -> HTTPHeaders)?
    /// The most attempts in flight at once.
    public var maxConcurrentCommands: Int = 8
    /// The time allowed for each attempt, from its start to the last byte of the reply.
    ///
    /// The default is extended for as long as the request or the reply moves at 1 KB/s or more. A value that you set is
    /// a hard limit. Only for a streamed body does it count stalls.
    public var timeout: Duration = .seconds(20) { didSet { isTimeoutDefault = false } }
    /// The largest reply to hold in memory, after decompression.
    public var maxBodyBytes: Int = 64 << 20
    /// The most redirects to follow in one attempt.
    public var maxRedirects: Int = 20
    /// Decides on each redirect that the built-in rules allow. One that is not followed is judged by its status.
    public var followsRedirect: (@Sendable (RedirectContext) -> Bool)?
    /// Where to keep cookies; with nil, none are kept or sent.
    public var cookies: CookieJar?
    /// A harmless request that shows whether its origin is up, so that no write has to. It carries no credentials.
    public var healthCheck: HTTPRequest?
    /// What keeps the queue's requests and replies, for export as HAR. By default nothing is kept.
    public var recorder: TrafficRecorder?
    /// Where to tell of each request, wait and result. By default nothing is logged.
    public var log: TrafficLog?
    /// Where to post each completion, on the main thread, under its command's `completionNotification`.
    public var notificationCenter: NotificationCenter?

    /// What other modules have set. The core only looks there for makers of stages.
    package var settings: TypedBag = TypedBag()
    private(set) var isTimeoutDefault: Bool = true
  }
}
