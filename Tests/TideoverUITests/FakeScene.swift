import Tideover

@testable import TideoverUI

/// A scene with UIKit's rules for key windows: there is one, and a hidden window cannot be it.
@MainActor
final class FakeScene {
  final class Window: PromptWindow {
    /// Strong, since a window is still told to hide after its test has ended.
    private let scene: FakeScene
    private var lastKey: String = ""
    private(set) var modes: [PromptLayer.Mode] = []
    private(set) var notices: [VoiceOverNotice] = []

    init(in scene: FakeScene) { self.scene = scene }

    var isKey: Bool { scene.keyWindow == "prompts" }

    func setMode(_ mode: PromptLayer.Mode) {
      modes.append(mode)
      // UIKit then picks a window by itself, which need not be the one that the user was in.
      if mode == .hidden, isKey { scene.keyWindow = "any" }
    }

    func takeKey() {
      guard scene.mode != .hidden else { return }
      lastKey = scene.keyWindow
      scene.keyWindow = "prompts"
    }

    func returnKey() { scene.keyWindow = lastKey }
    func post(_ notice: VoiceOverNotice) { notices.append(notice) }
  }

  /// The name of the key window.
  var keyWindow: String = "app"
  /// Every window that was made for prompts.
  private(set) var windows: [Window] = []

  var mode: PromptLayer.Mode { windows.last?.modes.last ?? .hidden }
  var notices: [VoiceOverNotice] { windows.flatMap(\.notices) }

  /// Does what the `recoveryPrompts` modifier and `RecoveryAlerts` do.
  func show(_ presenter: RecoveryPresenter) -> Registration {
    presenter.showPrompts(in: self) {
      let window = Window(in: self)
      windows.append(window)
      return window
    }
  }
}
