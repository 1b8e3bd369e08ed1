import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

struct RestrictionTests {
  private func status(_ restriction: NetworkStatus.Restriction) -> NetworkStatus {
    var status = NetworkStatus.offline
    status.restriction = restriction
    return status
  }

  private func failure(_ error: TransportError, from url: String = "/") async throws -> CommandFailure {
    let harness = Harness(replies: .failure(error))
    harness.connectivity.status = status(.cellularDenied)
    let handle = harness.makeQueue().submit(Fetch.get(url))
    await harness.advance(by: .seconds(70))
    return try await handle.failure()
  }

  @Test func aRestrictedStatusIsStillOffline() {
    #expect(Set([status(.cellularDenied), status(.wifiDenied), .offline]).count == 1)
    #expect(status(.cellularDenied) != NetworkStatus(interface: .cellular))
  }

  @Test func aFailureNamesTheSettingThatTheMonitorBlames() async throws {
    let failure = try await failure(.offline)
    #expect(failure.kind == .noNetwork)
    #expect(failure.restriction == .cellularDenied)
    #expect(failure.message.hasPrefix("Cellular data is turned off for this app."))
  }

  @Test func theRequestsOwnPathComesFirst() async throws {
    var denied = TransportError.offline
    denied.restriction = .localNetworkDenied
    #expect(try await failure(denied).message.hasPrefix("Local Network access is turned off"))
  }

  @Test func troubleThatTheSettingCannotCauseIsNotBlamedOnIt() async throws {
    #expect(try await failure(.refused).restriction == nil)
    #expect(try await failure(.lostReply).restriction == nil)
    #expect(try await failure(.offline, from: "http://localhost/").restriction == nil)
  }
}
