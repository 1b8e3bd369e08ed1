import Foundation
import TideoverSupport

/// The system's view of the network: netlink on Linux, `NWPathMonitor` on Apple platforms.
public final class SystemConnectivity: Connectivity {
  /// The one monitor that a process needs.
  public static let shared: SystemConnectivity = SystemConnectivity()

  private let latest: Locked<NetworkStatus?> = Locked(nil)
  private let changes: Broadcast<NetworkStatus> = Broadcast()
  private let monitor: PathMonitor

  private init() {
    monitor = PathMonitor { [latest, changes] status in
      latest.exchange(status)
      changes.send(status)
    }
  }

  /// The last known status.
  public var status: NetworkStatus {
    // Until the system says otherwise, nothing should be held back.
    latest.current ?? NetworkStatus(interface: .other)
  }

  /// Whether `status` comes from the system. `NWPathMonitor` gives its first path a moment after it starts.
  var hasReported: Bool { latest.current != nil }

  /// Calls `handler` after each change.
  public func observe(_ handler: @escaping @Sendable (NetworkStatus) -> Void) -> Registration {
    changes.observe(handler)
  }

  /// Whether the name resolves and there is a route to it.
  public func isReachable(_ host: String) async -> Bool {
    (try? await onBlockingThread { Self.hasRoute(to: host) }) == true
  }

  /// Connecting a datagram socket looks up a route and sends nothing.
  private static func hasRoute(to host: String) -> Bool {
    var hints = addrinfo()
    #if os(Linux)
    hints.ai_socktype = Int32(SOCK_DGRAM.rawValue)
    #else
    hints.ai_socktype = SOCK_DGRAM
    #endif
    var list: UnsafeMutablePointer<addrinfo>?
    guard getaddrinfo(host.filter { $0 != "[" && $0 != "]" }, "443", &hints, &list) == 0, let list else { return false }
    defer { freeaddrinfo(list) }
    return sequence(first: list.pointee) { $0.ai_next?.pointee }.contains { address in
      let descriptor = socket(address.ai_family, address.ai_socktype, address.ai_protocol)
      guard descriptor >= 0 else { return false }
      defer { close(descriptor) }
      return connect(descriptor, address.ai_addr, address.ai_addrlen) == 0
    }
  }
}
