import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting
import TideoverUI

@MainActor
struct PresenterTests {
  private let harness: Harness = Harness()
  private let authenticator: Authenticator = Authenticator(for: Harness.baseURL)
  private let queue: CommandQueue

  init() { queue = harness.makeQueue { [authenticator] in $0.authenticator = authenticator } }

  private func presenter(_ configure: (inout RecoveryPresenter.Configuration) -> Void = { _ in }) -> RecoveryPresenter {
    let oauth = OAuth2(tokenURL: Harness.baseURL.appendingPathComponent("token"))
    let logIn: RecoveryPresenter.LogIn = { [queue] in try await queue.signIn(with: oauth.login(user: $0, password: $1))
    }
    return RecoveryPresenter(queue: queue, logIn: logIn, configure: configure)
  }

  private func open(_ count: Int, _ url: String = "/a") -> [CommandHandle<Data>] {
    queue.submit(count) { _ in Fetch.get(url).with { $0.requiresSignIn = false } }
  }

  private func serveLogins() {
    harness.transport.script { request in
      guard request.path == "/token" else { return .ok }
      return request.bodyText.hasSuffix("=right") ? .json(#"{"access_token":"t"}"#) : .json("{}", status: 400)
    }
  }

  private func tap(_ title: String, in presenter: RecoveryPresenter) throws {
    let prompt = try #require(presenter.prompt)
    presenter.choose(try #require(prompt.actions.first { $0.title == title }), in: prompt)
  }

  @Test func offlineIsOneBannerWithALiveCountThatClearsItself() async throws {
    let presenter = presenter()
    harness.connectivity.status = .offline
    harness.transport.script { _ in throw TransportError.offline }
    var handles = open(50)
    await harness.advance(by: .seconds(3))
    try await eventually { presenter.banner?.countText == "50 waiting" }
    let id = presenter.banner?.id
    handles += open(1)
    try await eventually { presenter.banner?.count == 51 }
    #expect(presenter.banner?.id == id)
    #expect(presenter.prompt == nil)
    #expect(!presenter.isActive)
    harness.heal()
    harness.connectivity.status = NetworkStatus(interface: .wifi)
    await harness.advance(by: .seconds(1))
    try await handles.allSucceed()
    try await eventually { presenter.banner == nil }
  }

  @Test func onePromptShowsAndTheNextWaitsBehindIt() async throws {
    let presenter = presenter()
    harness.transport.script { _ in throw TransportError.refused }
    let first = open(50)
    await harness.advance(by: .seconds(3))
    try await eventually { presenter.prompt != nil }
    let shown = try #require(presenter.prompt)
    let second = open(2, "https://other.example/")
    await harness.advance(by: .seconds(3))
    try await eventually { presenter.waitingPrompts.map(\.origin?.host) == ["other.example"] }
    #expect(presenter.prompt?.id == shown.id)
    #expect(shown.count == 50)

    try tap("Cancel", in: presenter)
    #expect(try await first.failures().allSatisfy { $0.wasShown })
    presenter.choose(shown.actions[1], in: shown)
    try tap("Retry", in: presenter)
    try await harness.advance(inStepsOf: .milliseconds(500)) {
      presenter.prompt?.message == "It still isn't answering."
    }
    harness.heal()
    await harness.advance(by: .seconds(4))
    try await second.allSucceed()
    try await eventually { presenter.prompt == nil }
  }

  @Test func aWrongPasswordKeepsTheSameSheet() async throws {
    let presenter = presenter { $0.wording[.wrongPassword] = "Non" }
    serveLogins()
    let handles = queue.submit(50) { _ in .get("/a") }
    try await eventually { presenter.prompt?.count == 50 }
    let id = presenter.prompt?.id
    presenter.logIn(user: "u", password: "wrong")
    presenter.logIn(user: "u", password: "a double tap")
    #expect(presenter.prompt?.isSubmitting == true)
    try await eventually { presenter.prompt?.didFail == true }
    #expect(presenter.prompt?.id == id)
    #expect(presenter.prompt?.message == "Non")
    #expect(harness.paths == ["/token"])
    presenter.logIn(user: "u", password: "right")
    try await handles.allSucceed()
    try await eventually { presenter.prompt == nil }
  }

  @Test func aWrongBasicPasswordIsNamedToo() async throws {
    let presenter = RecoveryPresenter(queue: queue) { [authenticator] in
      try await authenticator.signIn(.basic(user: $0, password: $1))
    }
    harness.transport.script { _ in .status(401) }
    let handle = queue.submit(Fetch.get("/a"))
    try await eventually { presenter.prompt?.didFail == false }
    presenter.logIn(user: "u", password: "wrong")
    try await harness.advance(inStepsOf: .milliseconds(200)) {
      presenter.prompt?.message == "That name or password isn't right."
    }
    try tap("Cancel", in: presenter)
    #expect(try await handle.failure().wasShown)
  }

  @Test func aSubmittedLoginGivesWayToTheServerPromptThatItWaitsOn() async throws {
    let presenter = presenter()
    harness.transport.script { _ in throw TransportError.refused }
    let handle = queue.submit(Fetch.get("/a"))
    try await eventually { presenter.prompt?.kind == .auth }
    presenter.logIn(user: "u", password: "right")
    try await harness.advance { presenter.prompt?.kind == .server }
    #expect(presenter.waitingPrompts.map(\.isSubmitting) == [true])
    serveLogins()
    try tap("Retry", in: presenter)
    try await handle.output()
    try await eventually { presenter.prompt == nil }
  }

  @Test func equalFailuresShareAnAlertAndADoubtIsNotCalledAFailure() async throws {
    let presenter = presenter { $0.showsFailures = true }
    harness.transport.script { if $0.method == .get { .status(404) } else { throw TransportError.lostReply } }
    _ = try await open(20).failures()
    try await eventually { presenter.prompt?.count == 20 }
    _ = try await queue.submit(Fetch.post("/pay").with { $0.requiresSignIn = false }).failure()
    try await eventually { presenter.waitingPrompts.map(\.title) == ["This may have gone through"] }
  }

  @Test func theUserCanSettleAWriteInDoubt() async throws {
    let presenter = presenter { $0.kinds.insert(.uncertain) }
    harness.transport.script { _ in throw TransportError.lostReply }
    let handle = queue.submit(Request<Void>.post("/pay").with { $0.requiresSignIn = false })
    try await eventually { presenter.prompt?.kind == .uncertain }
    try tap("It Went Through", in: presenter)
    try await handle.output()
    #expect(harness.paths.count == 1)
  }

  @Test func activityShowsOnlyOnceItHasLasted() async throws {
    let presenter = presenter()
    let gate = Gate()
    harness.transport.script { _ in
      try await gate.wait()
      return .ok
    }
    _ = open(1)
    await harness.advance(by: .milliseconds(290))
    #expect(!presenter.isActive)
    try await harness.advance(inStepsOf: .milliseconds(100)) { presenter.isActive }
    gate.open()
    try await eventually { !presenter.isActive }
  }

  @Test func aReplacedPresenterHandsItsPromptToTheNext() async throws {
    var old: RecoveryPresenter? = presenter()
    let handle = queue.submit(Fetch.get("/a"))
    try await eventually { old?.prompt != nil }
    let new = presenter()
    old = nil
    try await harness.advance(inStepsOf: .milliseconds(500)) { new.prompt?.kind == .auth }
    handle.cancel()
    try await eventually { new.prompt == nil }
  }
}
