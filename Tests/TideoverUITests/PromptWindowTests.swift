import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

@testable import TideoverUI

@MainActor
struct PromptWindowTests {
  private static let offlineWords: VoiceOverNotice = .announcement(
    "You're offline. We'll carry on when you're back online.")

  private let harness: Harness = Harness()
  private let scene: FakeScene = FakeScene()
  private let queue: CommandQueue
  private let presenter: RecoveryPresenter

  init() {
    queue = harness.makeQueue()
    presenter = RecoveryPresenter(queue: queue)
  }

  private func goOffline() async throws {
    harness.connectivity.status = .offline
    harness.transport.script { _ in throw TransportError.offline }
    queue.submit(Fetch.get("/a"))
    try await harness.advance(inStepsOf: .milliseconds(500)) { presenter.banner != nil }
  }

  private func breakServer() async throws {
    harness.transport.script { _ in throw TransportError.refused }
    queue.submit(Fetch.get("/a"))
    try await harness.advance(inStepsOf: .milliseconds(500)) { presenter.prompt != nil }
  }

  private func recover() async throws {
    harness.heal()
    harness.connectivity.status = NetworkStatus(interface: .wifi)
    try await harness.advance(inStepsOf: .milliseconds(500)) { presenter.layer.mode == .hidden }
  }

  @Test func aBannerLeavesTheAppItsKeyboardAndEveryOtherTouch() async throws {
    let showing = scene.show(presenter)
    let frame = CGRect(x: 0, y: 50, width: 400, height: 60)
    #expect(scene.mode == .hidden)
    try await goOffline()
    #expect(scene.mode == .passive)
    #expect(scene.keyWindow == "app")
    #expect(presenter.layer.takesTouch(at: CGPoint(x: 10, y: 60), bannerFrame: frame))
    #expect(!presenter.layer.takesTouch(at: CGPoint(x: 10, y: 300), bannerFrame: frame))
    try await recover()
    #expect(scene.mode == .hidden)
    showing.cancel()
  }

  @Test func theActivityIndicatorTakesNoTouchWhereABannerOnceWas() async throws {
    let showing = scene.show(presenter)
    harness.transport.script { _ in
      try await Gate().wait()
      return .ok
    }
    queue.submit(Fetch.get("/slow"))
    try await harness.advance(inStepsOf: .milliseconds(100)) { presenter.isActive }
    #expect(scene.mode == .passive)
    #expect(!presenter.layer.takesTouch(at: .zero, bannerFrame: CGRect(x: 0, y: 0, width: 400, height: 60)))
    #expect(scene.notices.isEmpty)
    queue.cancelAll()
    showing.cancel()
  }

  @Test func aPromptTakesEverythingUntilItIsAnswered() async throws {
    let showing = scene.show(presenter)
    scene.keyWindow = "the app's second window"
    try await breakServer()
    #expect(scene.mode == .modal)
    #expect(scene.keyWindow == "prompts")
    #expect(presenter.layer.takesTouch(at: CGPoint(x: 10, y: 300), bannerFrame: .zero))
    presenter.cancel(try #require(presenter.prompt))
    #expect(scene.keyWindow == "the app's second window")
    #expect(scene.notices == [.screenChanged, .screenChanged])
    try await eventually { scene.mode == .hidden }
    showing.cancel()
  }

  @Test func aWindowThatTheAppMadeKeyMeanwhileStaysKey() async throws {
    let showing = scene.show(presenter)
    try await breakServer()
    scene.keyWindow = "lock screen"
    try await recover()
    #expect(scene.keyWindow == "lock screen")
    showing.cancel()
  }

  @Test func theBannerIsAnnouncedOnceForEachOutageInAllScenes() async throws {
    let other = FakeScene()
    let showing = [scene.show(presenter), other.show(presenter)]
    try await goOffline()
    for count in 2...4 {
      queue.submit(Fetch.get("/\(count)"))
      try await eventually { presenter.banner?.count == count }
    }
    #expect(scene.notices + other.notices == [Self.offlineWords])
    try await recover()
    try await goOffline()
    #expect(scene.notices + other.notices == [Self.offlineWords, Self.offlineWords])
    withExtendedLifetime(showing) { queue.cancelAll() }
  }

  @Test func aSceneThatComesLateShowsWhatIsUp() async throws {
    try await goOffline()
    let showing = scene.show(presenter)
    #expect(scene.mode == .passive)
    #expect(scene.notices == [Self.offlineWords])
    withExtendedLifetime(showing) { queue.cancelAll() }
  }

  @Test func eachSceneHasOneWindowUntilItsLastUserGoes() async throws {
    let other = FakeScene()
    let first = scene.show(presenter)
    let second = scene.show(presenter)
    let elsewhere = other.show(presenter)
    try await breakServer()
    #expect(scene.windows.count == 1)
    #expect(other.mode == .modal)

    first.cancel()
    elsewhere.cancel()
    try await eventually { other.mode == .hidden }
    #expect(other.keyWindow == "app")
    #expect(scene.mode == .modal)
    second.cancel()
    try await eventually { scene.mode == .hidden }

    let again = scene.show(presenter)
    #expect(scene.windows.count == 2)
    #expect(scene.mode == .modal)
    withExtendedLifetime(again) { queue.cancelAll() }
  }

  @Test func aPresenterLivesForAsLongAsItIsShown() async throws {
    weak var shown: RecoveryPresenter?
    let showing: Registration
    do {
      let presenter = RecoveryPresenter(queue: queue)
      shown = presenter
      showing = scene.show(presenter)
    }
    #expect(shown != nil)
    showing.cancel()
    try await eventually { shown == nil }
  }

  @Test func aRefusedPasswordIsAnnouncedEachTime() async throws {
    let queue = harness.makeQueue { $0.authenticator = Authenticator(for: Harness.baseURL) }
    let presenter = RecoveryPresenter(queue: queue, logIn: { _, _ in throw CommandFailure(.signInRequired) })
    let showing = scene.show(presenter)
    queue.submit(Fetch.get("/a"))
    try await eventually { scene.mode == .modal }
    for _ in 1...2 {
      presenter.logIn(user: "u", password: "wrong")
      #expect(scene.mode == .modal)
      try await eventually { presenter.prompt?.isSubmitting == false }
    }
    let refusal = VoiceOverNotice.announcement("That name or password isn't right.")
    #expect(scene.notices == [.screenChanged, refusal, refusal])
    withExtendedLifetime(showing) { queue.cancelAll() }
  }

  @Test(arguments: [("Notes.app", true), ("Share.appex", false)])
  func onlyAnAppAddsWindows(name: String, canAddWindows: Bool) throws {
    let folder = try Folder()
    let url = folder.url.appendingPathComponent(name)
    try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
    #expect(Bundle(url: url)?.canAddWindows == canAddWindows)
  }
}
