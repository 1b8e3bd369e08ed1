#if canImport(Network)
import Dispatch
import Network

/// Reports each path that `NWPathMonitor` finds.
final class PathMonitor: Sendable {
  private let monitor: NWPathMonitor = NWPathMonitor()

  init(report: @escaping @Sendable (NetworkStatus) -> Void) {
    monitor.pathUpdateHandler = { path in
      let kinds: [(NWInterface.InterfaceType, NetworkStatus.Interface)] = [
        (.wifi, .wifi), (.cellular, .cellular), (.wiredEthernet, .wired),
      ]
      let kind = kinds.first { path.usesInterfaceType($0.0) }?.1 ?? .other
      var status = NetworkStatus(interface: path.status == .unsatisfied ? nil : kind)
      status.isExpensive = path.isExpensive
      status.isConstrained = path.isConstrained
      let restrictions: [NWPath.UnsatisfiedReason: NetworkStatus.Restriction] = [
        .cellularDenied: .cellularDenied, .wifiDenied: .wifiDenied, .localNetworkDenied: .localNetworkDenied,
      ]
      status.restriction = status.isOnline ? nil : restrictions[path.unsatisfiedReason]
      report(status)
    }
    // On a watch the path stays unsatisfied, however well URLSession works (TN3135).
    #if !os(watchOS)
    monitor.start(queue: DispatchQueue(label: "tideover.connectivity"))
    #endif
  }

  deinit { monitor.cancel() }
}
#endif
