import TideoverSupport

/// Reports the state of the network. It is only a hint: the results of real attempts decide.
public protocol Connectivity: Sendable {
  /// The last known status.
  var status: NetworkStatus { get }

  /// Calls `handler` after each change, including a move between two networks with the same status.
  func observe(_ handler: @escaping @Sendable (NetworkStatus) -> Void) -> Registration

  /// Whether the name resolves and there is a route to it. Nothing is sent to the host.
  func isReachable(_ host: String) async -> Bool
}

extension Connectivity {
  /// The status now, and after each change.
  public var updates: AsyncStream<NetworkStatus> {
    let (stream, continuation) = AsyncStream.makeStream(of: NetworkStatus.self, bufferingPolicy: .bufferingNewest(16))
    // Reading and yielding as one step keeps an older status from arriving last.
    let order = Locked(())
    let report: @Sendable () -> Void = { order.withLock { _ in _ = continuation.yield(self.status) } }
    let registration = observe { _ in report() }
    continuation.onTermination = { _ in registration.cancel() }
    report()
    return stream
  }
}
