import Foundation
import Tideover
import TideoverOutbox

extension Subcommand {
  static let demo: Subcommand = Subcommand(
    name: "demo", summary: "Take a small bank through every kind of trouble, and check its ledger"
  ) { _ in
    try await Demo().run()
    return .succeeded
  }
}

/// A bank client and its server, in one process and over real sockets. Every claim that it prints is checked.
struct Demo: Sendable {
  struct Broken: Error, CustomStringConvertible {
    let description: String
  }

  let bank: DemoBank
  let queue: CommandQueue
  let oauth: OAuth2
  let authenticator: Authenticator
  /// Each call of a listener.
  let prompts: Guarded<[IncidentKind]> = Guarded([])

  init() throws {
    bank = try DemoBank()
    let oauth = OAuth2(tokenURL: bank.server.url.appendingPathComponent("token"))
    let store = MemoryCredentialStore(.bearer("access-1", refreshToken: "refresh-1", account: "customer"))
    let authenticator = Authenticator(for: bank.server.url, store: store) { $0.refresh = oauth.refresh }
    self.oauth = oauth
    self.authenticator = authenticator
    queue = CommandQueue(baseURL: bank.server.url) { configuration in
      configuration.authenticator = authenticator
      configuration.coder.envelope = Envelope()
    }
  }

  func run() async throws {
    listen()
    Console.output("A bank is listening at \(bank.server.url). Account 1 holds 1000; account 2 is empty.")
    var expected = try await deadServer() + expiredToken() + wrongPassword()
    try await applicationError()
    expected += try await lostReply() + lostReplyWithAKey() + relaunch()
    expected += try await PhoneDemo(self).run()
    try await checkLedger(expected)
  }

  private func listen() {
    queue.recovery.listen(for: .server) { incident in
      prompts.update { $0.append(.server) }
      say("Prompt: \"\(incident.failure.message)\" \(incident.waitingCount) waiting.")
      try bank.server.acceptConnections()
      say("The server comes back, and the user presses Retry.")
      return .retry
    }
    queue.recovery.listen(for: .auth) { incident in
      prompts.update { $0.append(.auth) }
      let isFirst = incident.round == 1
      say("Login sheet: \"\(incident.failure.message)\" \(incident.waitingCount) waiting.")
      say("The user types \(isFirst ? "a wrong" : "the right") password.")
      try await queue.signIn(with: oauth.login(user: "customer", password: isFirst ? "tr0ub4dor" : DemoBank.password))
      return .retry
    }
  }

  private func deadServer() async throws -> [Transfer] {
    begin("The server is dead, and five transfers are made.")
    bank.server.refuseConnections()
    let transfers = try await transfer(5, named: "dead-server")
    try check(takePrompts() == [.server], "One prompt for all five, and all five went through.")
    return transfers
  }

  private func expiredToken() async throws -> [Transfer] {
    begin("The access token expires, and five transfers are made.")
    bank.state.update { $0.isAccessTokenValid = false }
    let transfers = try await transfer(5, named: "expired-token")
    try check(bank.state.update { $0.refreshes } == 1 && takePrompts().isEmpty, "One refresh, and no prompt.")
    return transfers
  }

  private func wrongPassword() async throws -> [Transfer] {
    begin("The whole session is revoked, and three transfers are made.")
    bank.state.update {
      $0.isAccessTokenValid = false
      $0.isRefreshTokenValid = false
    }
    let transfers = try await transfer(3, named: "revoked")
    try check(takePrompts() == [.auth, .auth], "The sheet asked twice, and all three went through.")
    return transfers
  }

  private func applicationError() async throws {
    begin("A transfer is too large, and the bank says so under a 200.")
    let failure = try await failure(of: Transfer(reference: "too-large", amount: 1_000_000))
    try check(
      failure.layer == .application && failure.delivery == .refused && failure.attempts == 1,
      "The screen shows \"\(failure.message)\", and knows that no money moved.")
  }

  private func lostReply() async throws -> [Transfer] {
    begin("The bank applies a transfer, and its reply is lost.")
    bank.state.update { $0.losesNextReply = true }
    let transfer = Transfer(reference: "lost-reply", amount: 100)
    let failure = try await failure(of: transfer)
    try check(failure.delivery == .unknown && failure.attempts == 1, "It is reported as unknown, and not sent again.")
    return [transfer]
  }

  private func lostReplyWithAKey() async throws -> [Transfer] {
    begin("Another reply is lost, but this transfer has an idempotency key.")
    bank.state.update { $0.losesNextReply = true }
    let transfer = Transfer(reference: "keyed", amount: 100, isKeyed: true)
    let handle = queue.submit(transfer)
    let receipt = try await handle.value
    try check(handle.attempts == 2, "It is sent again, and the bank repeats confirmation \(receipt.confirmation).")
    return [transfer]
  }

  private func relaunch() async throws -> [Transfer] {
    begin("A transfer goes into the outbox while the server is dead, and the app quits.")
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("tide-demo-\(UUID().uuidString)")
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
    defer { try? FileManager.default.removeItem(at: folder) }
    func launch() async throws -> Outbox {
      try await Outbox(at: folder.appendingPathComponent("outbox"), queue: queue, kinds: [Transfer.self])
    }
    bank.server.refuseConnections()
    let transfer = Transfer(reference: "relaunch", amount: 100, isKeyed: true)
    let first = try await launch()
    let id = try await first.enqueue(transfer)
    await first.close()
    try check(!bank.state.update { $0.ledger.contains(transfer.reference) }, "The bank has not heard of it.")

    say("The server comes back, and the app opens its outbox again.")
    try bank.server.acceptConnections()
    let second = try await launch()
    let receipt = try await second.output(of: id, as: Transfer.self)
    await second.close()
    try check(receipt.confirmation == bank.state.update { $0.ledger.count }, "It is sent, and confirmed.")
    return [transfer]
  }

  private func checkLedger(_ expected: [Transfer]) async throws {
    begin("The ledger.")
    let ledger = bank.state.update { $0.ledger }
    let total = expected.map(\.amount).reduce(0, +)
    let balances = try await queue.run(Request<[Account]>.get("/accounts")).map(\.balance)
    try check(ledger.sorted() == expected.map(\.reference).sorted(), "\(ledger.count) transfers, each exactly once.")
    try check(balances == [1000 - total, total], "The balances are \(1000 - total) and \(total).")
  }

  private func transfer(_ count: Int, named name: String) async throws -> [Transfer] {
    let transfers = (1...count).map { Transfer(reference: "\(name)-\($0)", amount: 10) }
    for handle in transfers.map({ queue.submit($0) }) { _ = try await handle.value }
    return transfers
  }

  private func failure(of transfer: Transfer) async throws -> CommandFailure {
    do { try await queue.run(transfer) } catch let failure as CommandFailure { return failure }
    throw Broken(description: "the transfer \(transfer.reference) should have failed")
  }

  private func takePrompts() -> [IncidentKind] {
    prompts.update { prompts in
      defer { prompts = [] }
      return prompts
    }
  }

  func begin(_ title: String) { Console.output("\n" + title) }

  func say(_ line: String) { Console.output("    " + line) }

  func check(_ isTrue: Bool, _ claim: String) throws {
    guard isTrue else { throw Broken(description: "the demo expected this, and it was not so: \(claim)") }
    Console.output("ok  " + claim)
  }
}
