import Testing

@testable import Tideover

struct AccountSignInTests {
  private let command: CommandID = CommandID(index: 0)
  private var signIn: AccountSignIn = AccountSignIn(snapshot(generation: 1))

  private static func snapshot(generation: Int, boundary: Int = 0) -> SignInSnapshot {
    SignInSnapshot(
      version: generation, phase: .ready, credentials: .bearer("\(generation)", account: "A"), generation: generation,
      boundary: boundary)
  }

  @Test mutating func rejectionsThatComeTogetherAskForOneRefresh() {
    let first = signIn.attemptStarted()
    let second = signIn.attemptStarted()
    #expect(signIn.rejected(first, of: command) == .renew(generation: 1))
    #expect(signIn.availability == .awaited)
    #expect(signIn.rejected(second, of: CommandID(index: 1)) == .retry)
  }

  @Test mutating func anEndpointThatRefusesCredentialsWhichWorkElsewhereFailsAlone() {
    _ = signIn.rejected(signIn.attemptStarted(), of: command)
    _ = signIn.update(to: Self.snapshot(generation: 2))
    #expect(signIn.rejected(signIn.attemptStarted(), of: command) == .recheck(after: 0.5))
    #expect(signIn.accepted(signIn.attemptStarted()) == .accepted(generation: 2))
    #expect(signIn.recheck(command) == .giveUp)
  }

  @Test mutating func aSnapshotThatArrivesLateIsIgnored() {
    _ = signIn.update(to: Self.snapshot(generation: 3))
    #expect(signIn.update(to: Self.snapshot(generation: 2, boundary: 1)) == nil)
    #expect(signIn.snapshot.generation == 3)
  }
}
