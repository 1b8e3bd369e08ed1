import Foundation

/// Carries one request to a server and brings back its reply.
///
/// A transport follows no redirect, answers no challenge, keeps no cookies and never sends a request twice. When its
/// task is cancelled it stops at once; that is how the queue ends an attempt that has timed out. It throws
/// ``TransportError``, and any other error counts as "may have been sent".
public protocol Transport: Sendable {
  /// Sends the context's request and returns the whole reply, whatever its status.
  func send(_ context: TransportContext) async throws -> HTTPResponse
}

/// What a transport needs for one request.
public struct TransportContext: Sendable {
  /// The request, with a whole URL.
  public var request: HTTPRequest
  /// The largest body to accept, after decompression.
  public var maxBodyBytes: Int = 64 << 20
  /// How long the caller puts up with silence; a transport with timers of its own must not give up sooner.
  public var timeout: Duration = .seconds(20)

  /// Where the reply's body should go, in place of memory.
  public var sink: (any ResponseSink)?
  /// To be told how many bytes of the request's body have been sent so far.
  public var onUpload: (@Sendable (Int) -> Void)?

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
