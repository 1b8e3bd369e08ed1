import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting
import TideoverUI

@MainActor
struct RestrictionWordingTests {
  @Test func theBannerNamesTheSettingForAsLongAsItIsTheReason() async throws {
    let harness = Harness(replies: .failure(.offline))
    var denied = NetworkStatus.offline
    denied.restriction = .cellularDenied
    harness.connectivity.status = denied
    let queue = harness.makeQueue()
    let presenter = RecoveryPresenter(queue: queue, configure: { $0.wording[.restriction(.wifiDenied)] = "Kein WLAN" })
    let handle = queue.submit(Fetch.get("/"))
    try await harness.advance { presenter.banner != nil }
    #expect(presenter.banner?.message.hasPrefix("Cellular data is turned off") == true)

    harness.connectivity.status.restriction = .wifiDenied
    try await eventually { presenter.banner?.message == "Kein WLAN" }
    harness.connectivity.status = .offline
    try await eventually { presenter.banner?.message == presenter.wording[.offlineMessage] }
    handle.cancel()
  }

  @Test func aDeniedLocalHostIsNotCalledOffline() async throws {
    var denied = TransportError.offline
    denied.restriction = .localNetworkDenied
    let harness = Harness(replies: .failure(denied))
    let queue = harness.makeQueue()
    let presenter = RecoveryPresenter(
      queue: queue, configure: { $0.wording[.restriction(.localNetworkDenied)] = "Kein LAN" })
    let handle = queue.submit(Fetch.get("http://printer.local/").with { $0.deadline = .seconds(600) })
    try await harness.advance { presenter.banner != nil }
    #expect(presenter.banner?.title == "Can't reach the server")
    #expect(presenter.banner?.message == "Kein LAN")
    await harness.advance(by: .seconds(600))
    #expect(presenter.wording.message(for: try await handle.failure()) == "Kein LAN")
  }
}
