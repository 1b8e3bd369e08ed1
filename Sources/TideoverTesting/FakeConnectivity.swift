import Tideover
import TideoverSupport

/// A network monitor that says what a test tells it to.
public final class FakeConnectivity: Connectivity {
  private let latest: Locked<NetworkStatus>
  private let unreachable: Locked<Set<String>> = Locked([])
  private let changes: Broadcast<NetworkStatus> = Broadcast()

  /// Makes a monitor, on Wi-Fi unless told otherwise.
  public init(_ status: NetworkStatus = NetworkStatus(interface: .wifi)) { latest = Locked(status) }

  /// The status; setting it tells every observer before it returns.
  public var status: NetworkStatus {
    get { latest.current }
    set {
      latest.exchange(newValue)
      changes.send(newValue)
    }
  }

  /// Hosts that are unreachable even while online.
  public var unreachableHosts: Set<String> {
    get { unreachable.current }
    set { unreachable.exchange(newValue) }
  }

  /// Calls `handler` each time the status is set.
  public func observe(_ handler: @escaping @Sendable (NetworkStatus) -> Void) -> Registration {
    changes.observe(handler)
  }

  /// Whether the status is online and the host is not listed as unreachable.
  public func isReachable(_ host: String) async -> Bool { status.isOnline && !unreachableHosts.contains(host) }
}
