import Tideover

/// One thing to tell or ask the user, with its words and its buttons.
public struct RecoveryPrompt: Sendable, Hashable, Identifiable {
  /// A button.
  public struct Action: Sendable, Hashable {
    /// The label.
    public let title: String
    /// Whether this is the way out, which Escape or a swipe also chooses.
    public let isCancel: Bool
    let answer: Incident.Answer
  }

  /// Stays the same while the prompt's count or message changes.
  public let id: Int
  /// The cause, or nil for a final failure.
  public let kind: IncidentKind?
  /// The headline.
  public let title: String
  /// A sentence below it.
  public internal(set) var message: String
  /// How many commands it concerns.
  public internal(set) var count: Int = 1
  /// The count in words, if it is above one and they are waiting.
  public internal(set) var countText: String?
  /// The buttons, for ``RecoveryPresenter/choose(_:in:)``.
  public let actions: [Action]
  /// Whether it also needs fields for a name and a password, which go to ``RecoveryPresenter/logIn(user:password:)``.
  public internal(set) var asksForPassword: Bool = false
  /// The origin that it concerns, if there is one.
  public internal(set) var origin: Origin?
  /// Whether a login is on its way to the server.
  public internal(set) var isSubmitting: Bool = false
  /// Whether ``message`` says why the last login failed.
  public internal(set) var didFail: Bool = false

  /// The message with the count, for a dialog that has one line for both.
  public var details: String { countText.map { "\(message) (\($0))" } ?? message }
}

extension RecoveryPrompt {
  init(id: Int, _ incident: Incident, _ wording: Wording, usesBrowser: Bool) {
    let cancel = (Wording.Phrase.cancel, Incident.Answer.cancel)
    let (title, message, buttons): (Wording.Phrase, Wording.Phrase, [(Wording.Phrase, Incident.Answer)]) =
      switch incident.kind {
      case .offline: (.offlineTitle, .offlineMessage, [(.dismiss, .keepWaiting)])
      case .auth where usesBrowser: (.loginTitle, .loginMessage, [(.logIn, .retry), cancel])
      case .auth: (.loginTitle, incident.isPasswordRejected ? .wrongPassword : .loginMessage, [cancel])
      case .uncertain:
        (.uncertainTitle, .uncertainMessage, [(.applied, .applied), (.sendAgain, .notApplied), (.dismiss, .cancel)])
      default: (.serverTitle, incident.round > 1 ? .serverAgain : .serverMessage, [(.retry, .retry), cancel])
      }
    let restriction = incident.kind == .offline || incident.kind == .server ? incident.failure.restriction : nil
    self.init(
      id: id, kind: incident.kind, title: wording[restriction == .localNetworkDenied ? .serverTitle : title],
      message: wording[restriction.map(Wording.Phrase.restriction) ?? message],
      actions: buttons.map { Action(title: wording[$0], isCancel: $1 == buttons.last?.1, answer: $1) },
      asksForPassword: incident.kind == .auth && !usesBrowser, origin: incident.origin,
      didFail: incident.isPasswordRejected)
    setWaiting(incident.waitingCount, wording)
  }

  /// A write in doubt must not be called a failure, or the user would make it again.
  init(id: Int, _ failure: CommandFailure, _ wording: Wording) {
    let isSettled = !failure.isWriteInDoubt
    self.init(
      id: id, kind: nil, title: wording[isSettled && failure.delivery != .applied ? .failureTitle : .uncertainTitle],
      message: isSettled ? wording.message(for: failure) : wording[.uncertainMessage],
      actions: [Action(title: wording[.dismiss], isCancel: true, answer: .cancel)])
  }

  mutating func setWaiting(_ count: Int, _ wording: Wording) {
    self.count = count
    countText = count > 1 ? wording.text(.waiting, count: count) : nil
  }
}
