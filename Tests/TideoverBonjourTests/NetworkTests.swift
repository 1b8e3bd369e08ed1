#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverBonjour

/// Against python-zeroconf and Avahi's own tools.
@Suite(.needs("Avahi, python-zeroconf and permission to make network namespaces"))
struct NetworkTests {
  private static let type: String = "_http._tcp"

  @Test func findsFollowsAndLosesAnotherStacksService() async throws {
    try await Lab.run {
      let peer = try Child(Lab.peer("offer", "1"))
      let batches = Recording(Bonjour.browse(Self.type))
      try await eventually { !batches.elements.isEmpty }
      let service = try #require(batches.elements[0].added.first)
      #expect(service == BonjourService(name: "Café 0", type: Self.type))

      let resolved = try await Bonjour.resolve(service)
      #expect(resolved.host == "peer.local")
      #expect(resolved.port == 8000)
      #expect(resolved.addresses == ["192.0.2.2", "2001:db8::2"])
      var txt: TXTRecord = ["path": "a=b", "flag": nil, "empty": ""]
      txt.set("bin", data: Data([0xFF]))
      #expect(resolved.txt == txt)

      let server = try Child(Lab.onOtherHost + ["/usr/bin/python3", "-m", "http.server", "-b", "192.0.2.2", "8000"])
      let page = try await CommandQueue(baseURL: resolved.baseURL()).run(Request<String>.get("/"))
      #expect(page.contains("Directory listing"))
      #expect(server.status == nil)

      let states = Recording(Bonjour.watch(service))
      try await eventually { !states.elements.isEmpty }
      peer.send(SIGUSR1)
      try await eventually { states.elements.last?.txt == ["v": "2"] }
      peer.send(SIGTERM)
      try await eventually { batches.elements.last?.removed == [service] }
      #expect(batches.elements.count == 2)
      // Records are replaced and withdrawn one by one, so the number of states depends on timing.
      let seen = states.elements
      #expect(seen.first?.txt == txt)
      #expect(zip(seen, seen.dropFirst()).allSatisfy { $0 != $1 })
    }
  }

  @Test func aCrowdArrivesInAFewBatchesAndAllOfItResolves() async throws {
    try await Lab.run {
      let peer = try Child(Lab.peer("offer", "120"))
      let batches = Recording(Bonjour.browse(Self.type))
      try await eventually { batches.elements.last?.all.count == 120 }
      #expect(batches.elements.count < 30)
      let ports = try await withThrowingTaskGroup(of: Int.self) { group in
        for service in batches.elements.flatMap(\.added) {
          group.addTask { try await Bonjour.resolve(service, timeout: .seconds(90)).port }
        }
        return try await group.reduce(into: []) { $0 += [$1] }
      }
      #expect(ports.sorted() == Array(8000..<8120))
      #expect(peer.status == nil)
    }
  }

  @Test func awkwardNameSeenOverTwoProtocolsIsOneService() async throws {
    try await Lab.run {
      let name = #"Dr. Who's \ 写真 (v1.0)"#
      let publisher = try Child(["avahi-publish", "-s", "--subtype=_lab._sub._http._tcp", name, Self.type, "81"])
      let batches = Recording(Bonjour.browse("_lab._sub._http._tcp"))
      try await eventually { !batches.elements.isEmpty }
      let resolved = try await Bonjour.resolve(batches.elements[0].added[0])
      #expect(resolved.service.name == name)
      #expect(resolved.port == 81)
      #expect(resolved.txt == [:])
      let seenByAvahi = try await Child.output(of: ["avahi-browse", "-tp", Self.type])
      #expect(seenByAvahi.contains("IPv4"))
      #expect(seenByAvahi.contains("IPv6"))
      publisher.send(SIGTERM)
      try await eventually { batches.elements.last?.all == [] }
      #expect(batches.elements.map(\.all.count) == [1, 0])
    }
  }

  @Test func advertisesUpdatesAndWithdraws() async throws {
    try await Lab.run {
      let advertisement = try await Advertisement(
        name: "Kiosk", type: Self.type, port: 8080, txt: ["v": "1", "f": nil])
      try await eventually { try await Child.output(of: Lab.peer("find", "Kiosk")) == #"(8080, b'\x03v=1\x01f')"# }
      try await advertisement.update(["v": "2"])
      try await eventually { try await Child.output(of: Lab.peer("find", "Kiosk")) == #"(8080, b'\x03v=2')"# }
      await advertisement.stop()
      try await eventually { try await Child.output(of: Lab.peer("find", "Kiosk")) == "None" }
      await #expect(throws: BonjourError.self) { try await advertisement.update([:]) }
    }
  }

  @Test func aConflictOnEitherHostIsReportedAsARename() async throws {
    try await Lab.run {
      let peer = try Child(Lab.peer("offer", "1"))
      _ = try await Bonjour.resolve(BonjourService(name: "Café 0", type: Self.type), timeout: .seconds(30))
      let remote = try await Advertisement(name: "Café 0", type: Self.type, port: 1)
      #expect(remote.name != "Café 0")
      #expect(remote.name.hasPrefix("Café"))
      #expect(peer.status == nil)
      let first = try await Advertisement(name: "Kiosk", type: Self.type, port: 2)
      let second = try await Advertisement(name: "Kiosk", type: Self.type, port: 3)
      #expect(try await Bonjour.resolve(BonjourService(name: second.name, type: Self.type)).port == 3)
      #expect([first.name, second.name] == ["Kiosk", "Kiosk (2)"])
    }
  }

  @Test func browsingAndAdvertisingOutliveTheDaemon() async throws {
    try await Lab.run {
      let advertisement = try await Advertisement(name: "Kiosk", type: Self.type, port: 8080)
      let batches = Recording(Bonjour.browse(Self.type))
      try await eventually { !batches.elements.isEmpty }
      try await Lab.killDaemon()

      let error = await #expect(throws: BonjourError.self) { for try await _ in Bonjour.browse(Self.type) {} }
      #expect(error?.kind == .noDaemon)
      #expect(error?.description.contains("avahi-daemon") == true)
      try await advertisement.update(["v": "2"])

      let (daemon, peer) = try (Lab.startDaemon(), Child(Lab.peer("offer", "1")))
      try await eventually { batches.elements.last?.all.map(\.name).sorted() == ["Café 0", "Kiosk"] }
      try await eventually { try await Child.output(of: Lab.peer("find", "Kiosk")) == #"(8080, b'\x03v=2')"# }
      #expect(advertisement.failure == nil)
      #expect(daemon.status == nil)
      #expect(peer.status == nil)
    }
  }

  @Test func domainsIncludeLocalAndAMissingServiceTimesOut() async throws {
    try await Lab.run {
      let domains = try await Bonjour.domains().first { _ in true }
      #expect(domains?.all == ["local."])
      let error = await #expect(throws: BonjourError.self) {
        try await Bonjour.resolve(BonjourService(name: "Nobody", type: Self.type), timeout: .milliseconds(300))
      }
      #expect(error?.kind == .timeout)
    }
  }
}
#endif
