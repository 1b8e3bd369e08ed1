import Foundation
import Tideover
import TideoverSupport

extension CommandOptions {
  /// Whether the system carries an outbox entry on while the app is suspended or has been ended.
  ///
  /// The system repeats requests as it sees fit, so the command must be repeatable. Its outbox needs a
  /// ``Outbox/Configuration/backgroundSession``. Where the system has no such service, it is sent like any other entry.
  public var continuesInBackground: Bool {
    get { settings[BackgroundWish.self] != nil }
    set { settings[BackgroundWish.self] = newValue ? BackgroundWish() : nil }
  }

  /// Declares that the URL never redirects to another origin, so that it may carry credentials in the background.
  ///
  /// The system follows every redirect there without asking, and takes the request's headers along.
  public var staysOnItsOrigin: Bool {
    get { settings[OriginDeclaration.self] != nil }
    set { settings[OriginDeclaration.self] = newValue ? OriginDeclaration() : nil }
  }

  /// For how long after its first attempt a request may be repeated, if that rests on its idempotency key.
  func lifetimeOfRepeats(of method: HTTPMethod) -> Duration? {
    allowsRepeat(of: method, key: nil) ? nil : idempotency?.keyLifetime
  }

  /// Throws if the system must not be given a request's credentials. `isSignedIn` says that the queue adds some.
  func checkCredentialsForBackground(of request: HTTPRequest, isSignedIn: Bool) throws {
    let header = request.headers.firstSecretName(otherThan: idempotency?.headerName)
    guard !staysOnItsOrigin, isSignedIn || header != nil else { return }
    throw InvalidRequest(
      notInBackground: request,
      "a redirect could take \(header ?? "its credentials") to another origin. Set staysOnItsOrigin if none does")
  }
}

/// The outbox takes this off a command's options. So a queue finds it only if the command has not been stored.
private struct BackgroundWish: StageMaker {
  var position: Int { 100 }

  func makeStage(for command: any SubmittedCommand) throws -> (any CommandStage)? {
    throw InvalidRequest(notInBackground: command.request, "only an outbox entry outlives the app")
  }
}

private struct OriginDeclaration {}

extension BackgroundSession {
  /// Throws unless the system can carry a request safely.
  func check(_ request: HTTPRequest, options: CommandOptions, isSignedIn: Bool) throws {
    let keyLifetime = options.lifetimeOfRepeats(of: request.method)
    guard options.allowsRepeat(of: request.method, key: keyLifetime == nil ? nil : "") else {
      throw InvalidRequest(
        notInBackground: request,
        "the system may send it twice, and it is not repeatable. Give it an idempotency key, or declare it repeatable")
    }
    if let keyLifetime, keyLifetime < maxTaskDuration {
      throw InvalidRequest(notInBackground: request, "its key is forgotten sooner than the session's maxTaskDuration")
    }
    try options.checkCredentialsForBackground(of: request, isSignedIn: isSignedIn)
  }
}

extension InvalidRequest {
  init(notInBackground subject: some CustomStringConvertible, _ reason: String) {
    self.init("\(subject) cannot continue in the background, because \(reason).")
  }
}
