import Tideover

/// What became of one command.
struct ResultLine: Encodable {
  enum Outcome: String, Encodable {
    case succeeded
    case failed
    case unknown

    var exitStatus: ExitStatus { self == .succeeded ? .succeeded : self == .failed ? .failed : .unknown }
  }

  let id: String
  var outcome: Outcome = .failed
  var layer: String?
  var status: Int?
  var attempts: Int = 0
  var message: String?
  var body: String?

  init(id: String, notSent reason: String) {
    self.id = id
    layer = "\(CommandFailure.Layer.system)"
    message = reason
  }

  init(id: String, _ result: Result<HTTPResponse, any Error>, attempts: Int) {
    self.id = id
    self.attempts = attempts
    switch result {
    case .success:
      outcome = .succeeded
    case .failure(let error):
      outcome = Outcome(error)
      layer = "\((error as? CommandFailure)?.layer ?? .system)"
      message = error.explanation
    }
    status = result.response?.status
    body = result.response.map { $0.text ?? String(decoding: $0.body, as: UTF8.self) }
  }
}

extension ResultLine.Outcome {
  init(_ error: any Error) { self = (error as? CommandFailure)?.isWriteInDoubt == true ? .unknown : .failed }
}

extension Result<HTTPResponse, any Error> {
  /// The reply, whether the command succeeded or not.
  var response: HTTPResponse? {
    switch self {
    case .success(let response): response
    case .failure(let error): (error as? CommandFailure)?.response
    }
  }
}

extension Error {
  /// The message for a user, followed by the technical cause.
  var explanation: String {
    guard let failure = self as? CommandFailure else { return self is CancellationError ? "Cancelled." : "\(self)" }
    let isServers = failure.layer == .http || failure.layer == .application
    let reason = failure.failureReason.map { isServers ? "(\($0.hasSuffix(".") ? $0.dropLast() : $0[...]))" : $0 }
    let deadline = failure.isPastDeadline && failure.kind != .deadline ? "The deadline passed." : nil
    return [failure.message, reason, deadline].compactMap { $0 }.joined(separator: " ")
  }

  /// Says why a single request failed, and returns the exit status for it.
  func report() -> ExitStatus {
    let outcome = ResultLine.Outcome(self)
    Console.note("tide: \(explanation)")
    if outcome == .unknown { Console.note("tide: The outcome is unknown: the write may have been applied.") }
    return outcome.exitStatus
  }
}
