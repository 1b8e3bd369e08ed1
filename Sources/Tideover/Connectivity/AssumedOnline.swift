/// A monitor that says that the network is there and free, whatever the actual one says.
struct AssumedOnline: Connectivity {
  let actual: any Connectivity

  var status: NetworkStatus { NetworkStatus(interface: .other) }

  func observe(_ handler: @escaping @Sendable (NetworkStatus) -> Void) -> Registration { Registration {} }

  func isReachable(_ host: String) async -> Bool { await actual.isReachable(host) }
}
