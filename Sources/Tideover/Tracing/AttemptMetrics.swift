/// Where the time of one attempt went. It comes with the `attemptEnded` step in ``CommandQueue/events``.
public struct AttemptMetrics: Sendable, Hashable {
  /// How long the command waited before this attempt: since its submission, or since its last attempt ended.
  public let timeInQueue: Duration
  /// One entry for each request that went to the transport, so a redirect adds one. It is empty if none did.
  public let exchanges: [TransportMetrics]
}
