#if os(Linux)
import Testing

@testable import Tideover

struct RoutingTableTests {
  private func table(running: [Bool], prefix: Int = 0) -> RoutingTable {
    var table = RoutingTable()
    for (index, isRunning) in running.enumerated() {
      table.links[index] = .init(name: ["eth", "wlan", "wwan"][index], hardwareType: 1, isRunning: isRunning)
      table.routes.insert(.init(destination: [], prefixLength: prefix, gateway: [], link: index, metric: index))
    }
    return table
  }

  @Test(
    arguments: [
      ([true, true, true], NetworkStatus.Interface.wired), ([false, true, true], .wifi),
      ([false, false, true], .cellular),
      ([false, false, false], nil),
    ] as [([Bool], NetworkStatus.Interface?)])
  func theBestDefaultRouteWithACarrierNamesTheInterface(running: [Bool], interface: NetworkStatus.Interface?) {
    let status = table(running: running).status { "INTERFACE=\($0)\nDEVTYPE=\($0)\n" }
    #expect(status.interface == interface)
    #expect(status.isExpensive == (interface == .cellular))
  }

  @Test func aLocalNetworkAloneIsOffline() {
    #expect(table(running: [true], prefix: 24).status { _ in nil } == .offline)
  }

  @Test func theKernelsTableHoldsLoopback() {
    #expect(NetlinkSocket(hearsChanges: false)?.readTable()?.links.values.contains { $0.name == "lo" } == true)
  }
}
#endif
