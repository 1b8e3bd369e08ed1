import Foundation

/// Carries one request to a server and brings back its reply.
///
/// A transport follows no redirect, answers no challenge, keeps no cookies and never sends a request twice. When its
/// task is cancelled it stops at once; that is how the queue ends an attempt that has timed out. It throws
/// ``TransportError``, and any other error counts as "may have been sent".
public protocol Transport: Sendable {
  /// Sends the context's request and returns the whole reply, whatever its status.
  func send(_ context: TransportContext) async throws -> HTTPResponse

  /// Gives up the connections that a change of the network has made useless. By default it does nothing.
  ///
  /// A request on such a connection may be ended with ``TransportError/Kind/networkChanged`` if it has not left yet,
  /// or if its context says ``TransportContext/isRepeatable``. The queue then starts it again at once. Leave any other
  /// request alone, since its reply may still come.
  ///
  /// It must return quickly. A transport that several recovery centers share hears of a change from each of them.
  func networkChanged(_ change: NetworkChange)
}

extension Transport {
  /// Ignores the change, so a request on a connection that it has cut off waits for its timeout.
  public func networkChanged(_ change: NetworkChange) {}
}

/// A change of the device's network. After a move between two networks of one kind, both statuses are the same.
public struct NetworkChange: Sendable {
  /// What the network monitor said before the change.
  public var previous: NetworkStatus
  /// What the network monitor says after the change.
  public var current: NetworkStatus

  /// Makes a change from two statuses, as for testing your own transport. A queue makes the real ones.
  public init(from previous: NetworkStatus, to current: NetworkStatus) {
    self.previous = previous
    self.current = current
  }

  /// A lost carrier leaves addresses and routes as they were, so only this shows that every connection is gone.
  var wentOffline: Bool { previous.isOnline && !current.isOnline }
}

/// What a transport needs for one request.
public struct TransportContext: Sendable {
  /// The request, with a whole URL.
  public var request: HTTPRequest
  /// The largest body to accept, after decompression.
  public var maxBodyBytes: Int = 64 << 20
  /// How long the caller puts up with silence; a transport with timers of its own must not give up sooner.
  public var timeout: Duration = .seconds(20)
  /// Whether the request may use a network whose data costs money.
  ///
  /// The queue holds a command while its monitor reports such a network. A transport that chooses its own route should
  /// obey this too, and throw ``TransportError/Kind/networkDeclined`` if no other route is left.
  public var allowsExpensiveNetwork: Bool = true
  /// Whether the request may use a network on which the user has asked to save data. It works like
  /// ``allowsExpensiveNetwork``.
  public var allowsConstrainedNetwork: Bool = true

  /// Where the reply's body should go, in place of memory.
  public var sink: (any ResponseSink)?
  /// To be told how many bytes of the request's body have been sent so far; if the transport can tell, how many the
  /// peer has acknowledged.
  public var onUpload: (@Sendable (Int) -> Void)?
  /// To be told once, before `send` returns or throws, what the transport has measured. It is nil if nobody is looking.
  public var onMetrics: (@Sendable (TransportMetrics) -> Void)?

  /// Whether the caller sends the request again if the transport gives up on its connection before the reply has begun.
  public var isRepeatable: Bool { restartRule != .never }

  var limitsCost: Bool { !allowsExpensiveNetwork || !allowsConstrainedNetwork }

  package var restartRule: RestartRule = .never
  /// Whether it was declared unrepeatable, which makes it a write whatever its method.
  var isDeclaredWrite: Bool = false
  var isDeclaredRead: Bool = false
  var isWrite: Bool { isDeclaredWrite || (request.method.isWrite && !isDeclaredRead) }
  /// Whether a dead connection would cost more than time, as it does for a write that cannot be repeated.
  var isFragile: Bool { isWrite && restartRule != .onSuspicion }
  /// Whether no pooled connection can be trusted with it, because the monitor says that the device is offline.
  var needsNewConnection: Bool = false
  /// Whether to give up on connecting soon, because the monitor says offline and a stored reply is waiting.
  var connectsInHaste: Bool = false
  /// Whether the reply is a live connection.
  package var isLive: Bool = false
  /// Whether it is a live connection that will be opened again, so that a network change may end it after it has begun.
  package var reconnects: Bool { isLive && !isWrite }
  /// Set if the request is to open a WebSocket.
  package var socket: (any SocketClient)?
  /// Set by a queue if the body has a file in it. It lasts for all the command's attempts.
  var uploadFiles: UploadFileCache?
  /// Nil if the transport is used without a queue.
  package var supervisor: (any RequestSupervisor)?

  /// Makes a context with the default limits.
  public init(request: HTTPRequest) { self.request = request }
}

#if os(Linux)
/// The transport that queues use on this platform.
public typealias SystemTransport = CurlTransport
#else
/// The transport that queues use on this platform.
public typealias SystemTransport = URLSessionTransport
#endif
