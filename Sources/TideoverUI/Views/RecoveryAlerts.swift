#if os(iOS)
import Tideover
import UIKit

/// Shows a presenter's banner, prompts and activity in a UIKit window, for as long as it lives.
@MainActor
public final class RecoveryAlerts {
  private let presenter: RecoveryPresenter
  private weak var window: UIWindow?
  private let banner: UIButton = UIButton(configuration: .filled(), primaryAction: nil)
  private let spinner: UIActivityIndicatorView = UIActivityIndicatorView(style: .medium)
  private var shown: (id: Int, alert: UIAlertController)?
  private var user: String?
  private var updates: Registration?

  /// Starts showing.
  public init(_ presenter: RecoveryPresenter, in window: UIWindow) {
    self.presenter = presenter
    self.window = window
    for view in [banner, spinner] as [UIView] {
      view.translatesAutoresizingMaskIntoConstraints = false
      window.addSubview(view)
      view.topAnchor.constraint(equalTo: window.safeAreaLayoutGuide.topAnchor).isActive = true
      view.centerXAnchor.constraint(equalTo: window.centerXAnchor).isActive = true
    }
    banner.widthAnchor.constraint(lessThanOrEqualTo: window.widthAnchor).isActive = true
    let dismiss = UIAction { [weak presenter] _ in
      if let banner = presenter?.banner, let action = banner.actions.last { presenter?.choose(action, in: banner) }
    }
    banner.addAction(dismiss, for: .primaryActionTriggered)
    updates = Task { [weak self] in for await _ in presenter.changes { await self?.update() } }.registration
  }

  private func update() async {
    banner.isHidden = presenter.banner == nil
    banner.configuration?.title = presenter.banner?.title
    banner.configuration?.subtitle = presenter.banner?.details
    if presenter.isActive || presenter.prompt?.isSubmitting == true {
      spinner.startAnimating()
    } else {
      spinner.stopAnimating()
    }
    for view in [banner, spinner] as [UIView] { window?.bringSubviewToFront(view) }

    let prompt = presenter.prompt?.isSubmitting == true ? nil : presenter.prompt
    shown?.alert.message = prompt?.details
    guard prompt?.id != shown?.id else { return }
    if let alert = shown.take()?.alert, alert.presentingViewController != nil {
      await withCheckedContinuation { done in alert.dismiss(animated: true) { done.resume() } }
    }
    guard let prompt, let root = window?.rootViewController else { return }
    let top = sequence(first: root) { $0.presentedViewController }.filter { !$0.isBeingDismissed }.last
    let alert = makeAlert(prompt)
    shown = (prompt.id, alert)
    top?.present(alert, animated: true, completion: nil)
  }

  private func makeAlert(_ prompt: RecoveryPrompt) -> UIAlertController {
    let alert = UIAlertController(title: prompt.title, message: prompt.details, preferredStyle: .alert)
    for action in prompt.actions {
      alert.addAction(
        UIAlertAction(title: action.title, style: action.isCancel ? .cancel : .default) { [presenter] _ in
          presenter.choose(action, in: prompt)
        })
    }
    guard prompt.asksForPassword else { return alert }
    alert.addTextField { [wording = presenter.wording, user] in
      $0.placeholder = wording[.userName]
      $0.text = user
      $0.textContentType = .username
      $0.autocapitalizationType = .none
    }
    alert.addTextField { [wording = presenter.wording] in
      $0.placeholder = wording[.password]
      $0.isSecureTextEntry = true
      $0.textContentType = .password
    }
    alert.addAction(
      UIAlertAction(title: presenter.wording[.logIn], style: .default) { [weak self, weak alert] _ in
        self?.user = alert?.textFields?.first?.text
        self?.shown = nil
        self?.presenter.logIn(user: self?.user ?? "", password: alert?.textFields?.last?.text ?? "")
      })
    return alert
  }
}
#endif
