import BankKit
import BankServer
import TideoverImages
import TideoverUI

/// Turns keys into calls on the models, and draws whenever one of them changes.
@MainActor
final class Controller {
  let app: BankApp
  let world: World
  /// What has been typed into the login: the name, and then the password.
  private(set) var fields: [String] = [""]
  private(set) var promptsSeen: Set<Int> = []
  private(set) var pictures: [String: ImageBinding] = [:]
  private let terminal: Terminal

  init(app: BankApp, world: World, terminal: Terminal) {
    self.app = app
    self.world = world
    self.terminal = terminal
  }

  func run() async {
    let models: [PresentationModel] = [app.presenter, app.accounts, app.accounts.list, app.news.stories]
    let tasks = models.map { model in Task { for await _ in model.changes { draw() } } }
    defer { for task in tasks { task.cancel() } }
    app.accounts.list.appear()
    app.news.stories.appear()
    for await key in terminal.keys {
      if let prompt = app.presenter.prompt, prompt.kind == .auth, key != "\u{3}" {
        type(key, in: prompt)
      } else if key == "q" || key == "\u{3}" {
        return
      } else {
        press(key)
      }
      draw()
    }
  }

  private func press(_ key: Character) {
    let prompt = app.presenter.prompt ?? app.presenter.banner
    switch key {
    case "t": Task { await app.accounts.transfer(10) }
    case "d": Task { await app.accounts.dismissTrouble() }
    case "m": Task { await app.accounts.fetchStatements() }
    case "r":
      Task { await app.accounts.list.refresh() }
      Task { await app.news.stories.refresh() }
    case "n": world.toggle(\.isOffline)
    case "s": world.toggle(\.isServerBroken)
    case "e": world.toggle(\.isTokenExpired)
    case "x": world.toggle(\.isSessionEnded)
    case "l": world.toggle(\.losesReply)
    case "\n": if let prompt { app.presenter.choose(prompt.actions[0], in: prompt) }
    case "c", "\u{1B}": if let prompt { cancel(prompt) }
    default: break
    }
  }

  private func type(_ key: Character, in prompt: RecoveryPrompt) {
    switch key {
    case "\u{1B}":
      cancel(prompt)
      fields = [""]
    case "\n" where fields.count == 1: fields.append("")
    case "\n":
      app.presenter.logIn(user: fields[0], password: fields[1])
      fields = [""]
    case "\u{7F}", "\u{8}": _ = fields[fields.count - 1].popLast()
    case " "...: fields[fields.count - 1].append(key)
    default: break
    }
  }

  private func cancel(_ prompt: RecoveryPrompt) {
    if let action = prompt.actions.first(where: \.isCancel) { app.presenter.choose(action, in: prompt) }
  }

  private func draw() {
    promptsSeen.formUnion([app.presenter.banner?.id, app.presenter.prompt?.id].compactMap { $0 })
    for url in app.news.stories.value?.compactMap(\.picture) ?? [] where pictures[url] == nil {
      let binding = ImageBinding(app.news.images) { [weak self] _ in self?.draw() }
      pictures[url] = binding
      binding.request = ImageRequest(url, fit: 4)
    }
    terminal.draw(screen)
  }
}
