/// What a transport has measured of one request and its reply. A figure is nil if the step did not happen, as on a reused
/// connection, or if the transport cannot tell.
public struct TransportMetrics: Sendable, Hashable {
  /// How long it took to resolve the host's name.
  public var dns: Duration?
  /// How long it took to open the connection, without DNS and TLS.
  public var connect: Duration?
  /// How long the TLS handshake took.
  public var tls: Duration?
  /// The time from the start, including the steps above, to the first byte of the reply.
  public var firstByte: Duration?
  /// How many bytes of the request's body were sent.
  public var sentBytes: Int?
  /// How many bytes of the reply's body were received, before decompression if the transport can tell.
  public var receivedBytes: Int?
  /// The protocol, such as `HTTP/2`.
  public var version: String?
  /// Whether the request went out on a connection that was already open.
  public var isConnectionReused: Bool?

  /// Makes metrics with no figures, for your own transport to fill in.
  public init() {}
}
