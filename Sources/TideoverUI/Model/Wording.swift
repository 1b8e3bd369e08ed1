import Foundation
import Tideover
import TideoverSupport

/// Every phrase that the user sees.
///
/// A phrase is the one set here; else the one under its key in the `Tideover` strings table of ``bundle``; else English.
public struct Wording: Sendable {
  /// One phrase. `{count}` stands for a number.
  public struct Phrase: Sendable, Hashable {
    /// Its key in the strings table.
    public let key: String
    let english: String

    fileprivate init(_ key: String, _ english: String) {
      self.key = key
      self.english = english
    }

    /// "You're offline"
    public static let offlineTitle: Phrase = Phrase("offline.title", "You're offline")
    /// "We'll carry on when you're back online."
    public static let offlineMessage: Phrase = Phrase("offline.message", "We'll carry on when you're back online.")
    /// "Can't reach the server"
    public static let serverTitle: Phrase = Phrase("server.title", "Can't reach the server")
    /// "Please try again in a moment."
    public static let serverMessage: Phrase = Phrase("server.message", "Please try again in a moment.")
    /// "It still isn't answering."
    public static let serverAgain: Phrase = Phrase("server.again", "It still isn't answering.")
    /// "Please sign in"
    public static let loginTitle: Phrase = Phrase("login.title", "Please sign in")
    /// "Sign in to carry on where you left off."
    public static let loginMessage: Phrase = Phrase("login.message", "Sign in to carry on where you left off.")
    /// "That name or password isn't right."
    public static let wrongPassword: Phrase = Phrase("login.wrongPassword", "That name or password isn't right.")
    /// "User name"
    public static let userName: Phrase = Phrase("login.userName", "User name")
    /// "Password"
    public static let password: Phrase = Phrase("login.password", "Password")
    /// "This may have gone through"
    public static let uncertainTitle: Phrase = Phrase("uncertain.title", "This may have gone through")
    /// "No confirmation came back. Please check before you send it again."
    public static let uncertainMessage: Phrase = Phrase(
      "uncertain.message", "No confirmation came back. Please check before you send it again.")
    /// "That didn't work"
    public static let failureTitle: Phrase = Phrase("failure.title", "That didn't work")
    /// "{count} waiting"
    public static let waiting: Phrase = Phrase("waiting", "{count} waiting")
    /// "Retry"
    public static let retry: Phrase = Phrase("action.retry", "Retry")
    /// "Cancel"
    public static let cancel: Phrase = Phrase("action.cancel", "Cancel")
    /// "OK"
    public static let dismiss: Phrase = Phrase("action.dismiss", "OK")
    /// "Sign In"
    public static let logIn: Phrase = Phrase("action.logIn", "Sign In")
    /// "It Went Through"
    public static let applied: Phrase = Phrase("action.applied", "It Went Through")
    /// "Send Again"
    public static let sendAgain: Phrase = Phrase("action.sendAgain", "Send Again")
    /// "Updated just now"
    public static let ageNow: Phrase = Phrase("age.now", "Updated just now")
    /// "Updated {count} min ago"
    public static let ageMinutes: Phrase = Phrase("age.minutes", "Updated {count} min ago")
    /// "Updated {count} hr ago"
    public static let ageHours: Phrase = Phrase("age.hours", "Updated {count} hr ago")
    /// "Updated {count} days ago", from two days on.
    public static let ageDays: Phrase = Phrase("age.days", "Updated {count} days ago")

    /// The message for a failure that the server has not put in its own words, under `failure.` and the kind's name.
    public static func failure(_ kind: CommandFailure.Kind) -> Phrase { Phrase("failure.\(kind)", kind.message) }

    /// The message that names a setting which keeps the app off the network, under `restriction.` and the restriction's
    /// name.
    public static func restriction(_ restriction: NetworkStatus.Restriction) -> Phrase {
      Phrase("restriction.\(restriction)", restriction.message)
    }
  }

  /// Where the strings table is.
  public var bundle: Bundle = .main

  private var replacements: [Phrase: String] = [:]

  /// Makes the default wording.
  public init() {}

  /// A phrase's text.
  public subscript(phrase: Phrase) -> String {
    get { replacements[phrase] ?? bundle.localizedString(forKey: phrase.key, value: phrase.english, table: "Tideover") }
    set { replacements[phrase] = newValue }
  }

  /// The server's own words if it gave some, and otherwise the phrase for the failure's restriction or kind.
  public func message(for failure: CommandFailure) -> String {
    if let restriction = failure.restriction { return self[.restriction(restriction)] }
    return failure.message == failure.kind.message ? self[.failure(failure.kind)] : failure.message
  }

  /// Such as "Updated 5 min ago".
  public func text(forAge age: Duration) -> String {
    switch Int(clamping: age.components.seconds / 60) {
    case ..<1: self[.ageNow]
    case let minutes where minutes < 60: text(.ageMinutes, count: minutes)
    case let minutes where minutes < 48 * 60: text(.ageHours, count: minutes / 60)
    case let minutes: text(.ageDays, count: minutes / (24 * 60))
    }
  }

  func text(_ phrase: Phrase, count: Int) -> String {
    self[phrase].replacingExactly("{count}", with: "\(count)")
  }
}
