import BankKit
import TideoverImages
import TideoverUI

/// The layout, for 80 columns and 24 rows.
extension Controller {
  var screen: [String] {
    let presenter = app.presenter
    let title = "Harbour Bank".styled("1") + (presenter.isActive ? "  working…" : "")
    let banner = presenter.banner.map { " \($0.title). \($0.details)".padded(to: 77).styled("30;43") }
    return [title, banner ?? ""] + accounts + news + dialog + keys
  }

  private var accounts: [String] {
    let model = app.accounts
    let rows = (model.list.value ?? []).map { "  \($0.name.padded(to: 10)) $\($0.balance)" }
    let unsent = model.unsent.isEmpty ? "" : "\(model.unsent.count) not yet sent ($\(model.unsent.reduce(0, +))). "
    let trouble = model.trouble?.failure.map { "\($0.message) Press d to dismiss." }
    return [heading("Accounts", model.list)] + rows + ["  " + unsent.styled("33") + (trouble ?? model.message), ""]
  }

  private var news: [String] {
    let rows = (app.news.stories.value ?? []).flatMap { story in
      let thumbnail = story.picture.flatMap { pictures[$0]?.thumbnail }
      return ["  \(cells(of: thumbnail, row: 0))  \(story.title)", "  " + cells(of: thumbnail, row: 1)]
    }
    return [heading("News", app.news.stories)] + rows + [""]
  }

  private var dialog: [String] {
    guard let prompt = app.presenter.prompt else { return ["", "", "", ""] }
    let wording = app.presenter.wording
    var last = prompt.actions.map { "[\($0.isCancel ? "c" : "Enter")] \($0.title)" }.joined(separator: "   ")
    if prompt.kind == .auth {
      let password = fields.dropFirst().map { "   \(wording[.password]): " + String(repeating: "*", count: $0.count) }
      last = prompt.isSubmitting ? "…" : "\(wording[.userName]): \(fields[0])\(password.joined())_"
    }
    return [prompt.title, prompt.details, last].map { " \($0)".padded(to: 77).styled("97;44") } + [""]
  }

  private var keys: [String] {
    let trouble = world.trouble
    let switches = [
      ("n", "network cut", trouble.isOffline), ("s", "server broken", trouble.isServerBroken),
      ("e", "token expired", trouble.isTokenExpired), ("x", "session ended", trouble.isSessionEnded),
      ("l", "lose reply", trouble.losesReply),
    ]
    return [
      "t transfer $10  r refresh  m 50 requests  q quit  " + "Prompts so far: \(promptsSeen.count)".styled("90"),
      switches.map { "\($0) \($1)".styled($2 ? "97;41" : "90") }.joined(separator: "  "),
      "To sign in, use any name and the password: tide".styled("90"),
    ]
  }

  private func heading<Value>(_ title: String, _ loadable: Loadable<Value>) -> String {
    let wording = app.presenter.wording
    let note =
      switch loadable.phase {
      case .loading: "loading…"
      case .stale: loadable.age.map(wording.text(forAge:))
      case .failed: loadable.failure.map(wording.message)
      default: String?.none
      }
    return title.styled("1;36") + "  " + (note ?? "").styled("33")
  }

  /// Four cells, each showing two pixels.
  private func cells(of thumbnail: Thumbnail?, row: Int) -> String {
    #if os(Linux)
    if let thumbnail, (thumbnail.width, thumbnail.height) == (4, 4) {
      func colour(_ x: Int, _ y: Int) -> String {
        thumbnail.pixels.dropFirst((y * 4 + x) * 4).prefix(3).map(String.init).joined(separator: ";")
      }
      return (0..<4).map { "▀".styled("38;2;\(colour($0, row * 2));48;2;\(colour($0, row * 2 + 1))") }.joined()
    }
    #endif
    return thumbnail == nil ? "····" : "████"
  }
}
