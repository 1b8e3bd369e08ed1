import Foundation
import TestSupport
import Testing
import TideoverSupport

@testable import TideoverBonjour

/// A daemon that denies requests as TN3179 describes: through their callbacks, and also those that are under way.
///
/// `@unchecked Sendable`: its variables are touched only on the daemon's queue.
private final class FakeDaemon: @unchecked Sendable {
  private final class Request: RunningRequest, @unchecked Sendable {
    var receive: Daemon.Receiver?

    func stop() { receive = nil }
    func update(txt: Data) {}
  }

  static let printer: BonjourService = BonjourService(name: "Printer", type: "_http._tcp")

  let starts: Locked<Int> = Locked(0)
  let registeredTexts: Locked<[Data]> = Locked([])

  private var isAllowed: Bool = false
  private var requests: [Request] = []

  func run(_ test: () async throws -> Void) async throws {
    try await Daemon.$current.withValue(Daemon(permissionInterval: 0.1, start: start), operation: test)
  }

  func setAllowed(_ isAllowed: Bool) async throws {
    try await onBlockingThread(DaemonOperation.queue) { [self] in
      self.isAllowed = isAllowed
      if !isAllowed { for request in requests { request.receive?(.failure(BonjourError(code: -65570))) } }
    }
  }

  private func start(_ asked: DaemonRequest, receive: @escaping Daemon.Receiver) -> any RunningRequest {
    starts.increment()
    let request = Request()
    request.receive = receive
    requests.append(request)
    let results: [Result<DaemonReply, BonjourError>] =
      isAllowed
      ? answers(to: asked).map { .success(DaemonReply(answer: $0, isAdded: true, interface: 0)) }
      : [.failure(BonjourError(code: -65570))]
    DaemonOperation.queue.async { for result in results { request.receive?(result) } }
    return request
  }

  private func answers(to request: DaemonRequest) -> [DaemonReply.Answer] {
    switch request {
    case .browse(let type, _): return type == Self.printer.type ? [.service(Self.printer)] : []
    case .domains, .records(_, .ipv6): return []
    case .records(_, .service): return [.record(Data([0, 0, 0, 0, 0, 80, 1] + "p".utf8 + [0]))]
    case .records(_, .text): return [.record(Data([0]))]
    case .records(_, .ipv4): return [.record(Data([192, 0, 2, 1]))]
    case .register(let offer):
      registeredTexts.append(offer.txt)
      return [.name(offer.name)]
    }
  }
}

@Suite(.timeLimit(.minutes(2)))
struct PermissionTests {
  private let fake: FakeDaemon = FakeDaemon()

  private func waitUntil(isWaiting: Bool) async throws {
    try await eventually { await Bonjour.waitsForPermission.first { _ in true } == isWaiting }
  }

  @Test func browsingReportsADenialAndGoesOnOnceItIsAllowed() async throws {
    try await fake.run {
      let batches = Recording(Bonjour.browse("_http._tcp"))
      try await waitUntil(isWaiting: true)
      try await eventually { fake.starts.current > 2 }
      try await fake.setAllowed(true)
      try await eventually { batches.elements.last?.all == [FakeDaemon.printer] }
      try await waitUntil(isWaiting: false)
    }
  }

  @Test func theWaitEndsEvenIfNothingIsFound() async throws {
    try await fake.run {
      let batches = Recording(Bonjour.browse("_ipp._tcp"))
      try await waitUntil(isWaiting: true)
      try await fake.setAllowed(true)
      try await waitUntil(isWaiting: false)
      #expect(batches.elements.isEmpty)
    }
  }

  @Test func resolvingAndWatchingOutlastADenial() async throws {
    try await fake.run {
      let watched = Recording(Bonjour.watch(FakeDaemon.printer))
      async let resolved = Bonjour.resolve(FakeDaemon.printer, timeout: .seconds(60))
      try await eventually { fake.starts.current > 12 }
      try await fake.setAllowed(true)
      #expect(try await resolved.addresses == ["192.0.2.1"])
      try await eventually { watched.elements.last?.port == 80 }
    }
  }

  @Test func aDenialThatLastsIsThrownToACallerWhoWaits() async throws {
    try await fake.run {
      let resolving = await #expect(throws: BonjourError.self) {
        try await Bonjour.resolve(FakeDaemon.printer, timeout: .seconds(1))
      }
      #expect(resolving?.kind == .localNetworkDenied)
      let advertising = await #expect(throws: BonjourError.self) {
        try await Advertisement(name: "Kiosk", type: "_http._tcp", port: 80)
      }
      #expect(advertising?.kind == .localNetworkDenied)
      try await waitUntil(isWaiting: false)
    }
  }

  @Test func advertisingWaitsForPermissionAndComesBackWithItsLatestRecord() async throws {
    try await fake.run {
      async let starting = Advertisement(name: "Kiosk", type: "_http._tcp", port: 80, txt: ["v": "1"])
      try await waitUntil(isWaiting: true)
      try await fake.setAllowed(true)
      let advertisement = try await starting

      try await fake.setAllowed(false)
      try await waitUntil(isWaiting: true)
      try await advertisement.update(["v": "2"])
      try await fake.setAllowed(true)
      try await waitUntil(isWaiting: false)
      #expect(fake.registeredTexts.current.map { TXTRecord(data: $0) } == [["v": "1"], ["v": "2"]])
      #expect(advertisement.failure == nil)
    }
  }
}
