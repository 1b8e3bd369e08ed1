import Foundation
import Tideover
import TideoverTesting

/// The demo's silent faults. Real ones need privileges, so the test kit makes them, in front of the same real sockets.
struct PhoneDemo {
  private let demo: Demo
  private let clock: ManualClock
  private let link: SimulatedLink
  private let queue: CommandQueue

  init(_ demo: Demo) {
    let clock = ManualClock()
    let link = SimulatedLink(to: SystemTransport(), clock: clock)
    self.demo = demo
    self.clock = clock
    self.link = link
    queue = CommandQueue(baseURL: demo.bank.server.url) { configuration in
      configuration.recovery = RecoveryCenter { $0.clock = clock }
      configuration.transport = link
      configuration.authenticator = demo.authenticator
      configuration.coder.envelope = Envelope()
    }
  }

  /// Returns the transfers that the ledger must hold.
  func run() async throws -> [Transfer] { try await silentConnections() + suspension() }

  private func silentConnections() async throws -> [Transfer] {
    demo.begin("Two transfers await their replies when their connections go silent (simulated).")
    let keyed = Transfer(reference: "silent-keyed", amount: 50, isKeyed: true)
    let plain = Transfer(reference: "silent-plain", amount: 50)
    let handles = try await whileRepliesAreHeld(to: [keyed, plain]) { link.silenceConnections() }
    clock.advance(by: .seconds(3))
    _ = try await handles[0].value
    try demo.check(
      requestCount(of: keyed) == 2 && handles[0].attempts == 1,
      "The one with a key starts again on a new connection, and no attempt counts against it.")
    demo.say("The path comes back.")
    link.restoreConnections()
    _ = try await handles[1].value
    try demo.check(requestCount(of: plain) == 1, "The one without a key was left alone, and gets its reply.")
    return [keyed, plain]
  }

  private func suspension() async throws -> [Transfer] {
    demo.begin("A transfer awaits its reply when the app is suspended for ten minutes (simulated).")
    let transfer = Transfer(reference: "suspended", amount: 50)
    let handles = try await whileRepliesAreHeld(to: [transfer]) { clock.suspend(for: .seconds(600)) }
    _ = try await handles[0].value
    try demo.check(requestCount(of: transfer) == 1, "Its 20 s timeout was not used up, and it is confirmed.")
    return [transfer]
  }

  /// Submits the transfers, and causes `fault` between the bank applying them and answering.
  private func whileRepliesAreHeld(to transfers: [Transfer], fault: () -> Void) async throws -> [CommandHandle<Receipt>]
  {
    demo.bank.state.update { $0.holdsReplies = true }
    defer { demo.bank.state.update { $0.holdsReplies = false } }
    let handles = transfers.map { queue.submit($0) }
    for _ in 0..<5000 {
      let ledger = demo.bank.state.update { $0.ledger }
      guard !transfers.map(\.reference).allSatisfy(ledger.contains) else {
        fault()
        return handles
      }
      try await Task.sleep(for: .milliseconds(2))
    }
    throw Demo.Broken(description: "the bank never received the transfers")
  }

  private func requestCount(of transfer: Transfer) -> Int {
    let bodies = demo.bank.server.requests.compactMap { $0.body?.data }
    return bodies.count { String(decoding: $0, as: UTF8.self).contains(transfer.reference) }
  }
}
