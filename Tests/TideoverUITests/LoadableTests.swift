import Foundation
import TestSupport
import Testing
import Tideover
import TideoverCache
import TideoverTesting
import TideoverUI

@MainActor
struct LoadableTests {
  private let harness: Harness = Harness { _ in .json("1", headers: ["Cache-Control": "max-age=60"]) }
  private let authenticator: Authenticator = Authenticator(
    for: Harness.baseURL, store: MemoryCredentialStore(.bearer("a", account: "A")))
  private let folder: Folder
  private let queue: CommandQueue

  init() throws {
    let folder = try Folder()
    self.folder = folder
    queue = harness.makeQueue { [authenticator] in
      $0.cache = HTTPCache(folder: folder.url)
      $0.authenticator = authenticator
    }
  }

  private func loaded() async throws -> Loadable<Int> {
    let number = Loadable(Request<Int>.get("/number"), on: queue)
    #expect(number.phase == .loading)
    number.load()
    await harness.settle()
    #expect(number.value != nil)
    return number
  }

  @Test func settlingCoversALoadAndAChangeOfAccount() async throws {
    let number = try await loaded()
    for round in 2...30 {
      harness.transport.script { _ in .json("\(round)") }
      try await authenticator.signIn(.bearer("token", account: "\(round)"))
      await harness.settle()
      #expect(number.value == round)
      #expect(!number.isRefreshing)
    }
  }

  @Test func aStoredValueShowsWithItsAgeUntilTheServerIsBack() async throws {
    _ = try await loaded()
    await harness.advance(by: .seconds(300))
    harness.transport.script { _ in throw TransportError.refused }
    let number = try await loaded()
    #expect(number.phase == .stale)
    #expect(number.isRefreshing)
    #expect(number.age.map(Wording().text(forAge:)) == "Updated 5 min ago")
    harness.transport.script { _ in .json("2") }
    await harness.advance(by: .seconds(4))
    try await eventually { number.phase == .fresh && number.value == 2 && !number.isRefreshing }
  }

  @Test func pullingAsksTheServerOnceEvenWhenFreshAndAFailureKeepsTheValue() async throws {
    let number = try await loaded()
    try await eventually { !number.isRefreshing }
    number.load()
    harness.transport.script { _ in .status(404) }
    let pulls = (0..<2).map { _ in Task { await number.refresh() } }
    for pull in pulls { await pull.value }
    #expect(harness.paths.count == 2)
    #expect(number.value == 1)
    #expect(number.phase == .stale)
    #expect(number.failure?.kind == .status)
  }

  @Test func pullingWhileOfflineLetsTheSpinnerGo() async throws {
    let number = try await loaded()
    harness.transport.script { _ in throw TransportError.offline }
    let pull = Task { await number.refresh() }
    try await eventually { harness.paths.count > 1 }
    await harness.advance(by: .seconds(6))
    await pull.value
    #expect(number.phase == .stale)
    #expect(number.isRefreshing)
  }

  @Test func aFailureWithNothingToShowCanBeTriedAgainWithoutACache() async throws {
    let harness = Harness(replies: .success(.status(404)), .success(.json("3")))
    let number = Loadable(Request<Int>.get("/number"), on: harness.makeQueue())
    await number.refresh()
    #expect(number.phase == .failed)
    number.load()
    #expect(number.phase == .loading)
    try await eventually { number.value == 3 && number.failure == nil }
  }

  @Test func oneAccountsValueIsNeverShownToTheNext() async throws {
    let number = try await loaded()
    harness.transport.script { _ in .json("2") }
    try await authenticator.signOut()
    try await eventually { number.value == nil }
    try await authenticator.signIn(.bearer("b", account: "B"))
    try await eventually { number.value == 2 }
  }

  @Test func wordingComesFromTheAppsStringsTable() throws {
    try folder.write("App/en.lproj/Tideover.strings", #""action.retry" = "Try Again"; "age.days" = "{count} d";"#)
    var wording = Wording()
    wording.bundle = try #require(Bundle(url: folder["App"]))
    #expect(wording[.retry] == "Try Again")
    #expect(wording[.cancel] == "Cancel")
    #expect(wording.text(forAge: .seconds(3 * 86_400)) == "3 d")
  }
}
