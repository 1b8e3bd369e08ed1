import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSignIn
import TideoverTesting

@testable import TideoverUI

/// The prompts' window is above the system's browser sheet too, so it must get out of the way.
@MainActor
struct BrowserCoverTests {
  /// Stays open until the user closes it.
  @MainActor
  private final class Browser: SignInBrowser {
    let scene: FakeScene = FakeScene()
    let userCloses: Gate = Gate()
    /// How the scene stood at the moment that the browser opened.
    var opening: (mode: PromptLayer.Mode, keyWindow: String)?

    func authorize(_ request: AuthorizationRequest) async throws -> AuthorizationRedirect { try await open() }

    func open() async throws -> AuthorizationRedirect {
      opening = (scene.mode, scene.keyWindow)
      try await userCloses.wait()
      throw CancellationError()
    }
  }

  private nonisolated static let discovery: String = """
    {"issuer":"https://id.example","authorization_endpoint":"https://id.example/auth",
     "token_endpoint":"https://id.example/token"}
    """

  private let harness: Harness = Harness { _ in .json(discovery) }
  private let browser: Browser = Browser()
  private let queue: CommandQueue

  private var scene: FakeScene { browser.scene }

  init() { queue = harness.makeQueue { $0.authenticator = Authenticator(for: Harness.baseURL) } }

  private func presenterWithBrowserSignIn() throws -> RecoveryPresenter {
    let signIn = BrowserSignIn(
      issuer: try #require(URL(string: "https://id.example")), clientID: "app", browser: browser)
    return RecoveryPresenter(queue: queue, signIn: { [queue] in try await signIn.run(on: queue) })
  }

  private func tapSignIn(in presenter: RecoveryPresenter) async throws {
    queue.submit(Fetch.get("/a"))
    try await eventually { scene.mode == .modal }
    let prompt = try #require(presenter.prompt)
    presenter.choose(prompt.actions[0], in: prompt)
  }

  private func breakAnotherServer(under presenter: RecoveryPresenter) async throws {
    harness.transport.script { _ in throw TransportError.refused }
    queue.submit(Fetch.get("https://other.example/").with { $0.requiresSignIn = false })
    try await harness.advance(inStepsOf: .milliseconds(500)) { presenter.prompt?.kind == .server }
  }

  @Test func nothingShowsOverAnOpenBrowserAndItAllComesBack() async throws {
    let presenter = try presenterWithBrowserSignIn()
    let showing = scene.show(presenter)
    try await tapSignIn(in: presenter)
    try await eventually { browser.opening != nil }
    #expect(browser.opening?.mode == .hidden)
    #expect(browser.opening?.keyWindow == "app")

    let modes = scene.windows[0].modes
    try await breakAnotherServer(under: presenter)
    harness.connectivity.status = .offline
    harness.transport.script { _ in throw TransportError.offline }
    queue.submit(Fetch.get("https://third.example/").with { $0.requiresSignIn = false })
    try await harness.advance(inStepsOf: .milliseconds(500)) { presenter.banner != nil }
    #expect(scene.windows[0].modes == modes)
    #expect(scene.notices.allSatisfy { $0 == .screenChanged })

    browser.userCloses.open()
    try await eventually { scene.mode == .modal }
    #expect(presenter.layer.banner != nil)
    #expect(scene.notices.filter { $0 != .screenChanged }.count == 1)
    withExtendedLifetime(showing) { queue.cancelAll() }
  }

  @Test func troubleBeforeTheBrowserOpensIsShown() async throws {
    let presenter = try presenterWithBrowserSignIn()
    let showing = scene.show(presenter)
    harness.transport.script { _ in throw TransportError.refused }
    try await tapSignIn(in: presenter)
    try await eventually { presenter.layer.showsActivity }
    #expect(scene.mode == .passive)
    try await harness.advance(inStepsOf: .milliseconds(500)) { presenter.prompt?.kind == .server }
    #expect(scene.mode == .modal)

    harness.transport.script { _ in .json(Self.discovery) }
    try await harness.advance(inStepsOf: .milliseconds(500)) { browser.opening != nil }
    #expect(browser.opening?.mode == .hidden)
    #expect(browser.opening?.keyWindow == "app")
    withExtendedLifetime(showing) { queue.cancelAll() }
  }

  @Test func anotherLibrarysBrowserIsCoveredOnlyByAServerPrompt() async throws {
    let presenter = RecoveryPresenter(queue: queue, signIn: { [browser] in _ = try await browser.open() })
    let showing = scene.show(presenter)
    try await tapSignIn(in: presenter)
    #expect(scene.mode == .hidden)
    #expect(scene.keyWindow == "app")
    try await breakAnotherServer(under: presenter)
    #expect(scene.mode == .modal)
    presenter.cancel(try #require(presenter.prompt))
    #expect(scene.mode == .hidden)

    browser.userCloses.open()
    try await eventually { presenter.layer.prompt?.kind == .auth }
    #expect(scene.mode == .modal)
    withExtendedLifetime(showing) { queue.cancelAll() }
  }
}
