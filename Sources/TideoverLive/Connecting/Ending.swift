import Tideover

/// Why a connection, or a command that tried to open one, is over.
enum Ending: Sendable {
  /// The server or the app has said that this is all.
  case finished
  /// Another connection would not help.
  case failed(any Error)
  /// The server has ended it in good order, without saying that this is all.
  case closed
  /// It broke, or could not be opened for a reason that may pass.
  case lost(CommandFailure)
  /// Nothing was heard for the idle timeout.
  case silent
  /// The network has changed or the app has returned to the foreground, so a new one is wanted at once.
  case outdated

  /// Whether another connection follows, if the request is a read.
  var isTemporary: Bool {
    switch self {
    case .finished, .failed: false
    case .closed, .lost, .silent, .outdated: true
    }
  }

  /// What a transport's error means for a connection that was open.
  init(breaking error: any Error) {
    guard let error = error as? TransportError else {
      self = .failed(CommandFailure(error, orWrappedAs: .middleware))
      return
    }
    var failure = CommandFailure(error)
    if error.kind == .tooLarge { failure.message = "A message from the server is over the size limit." }
    self = error.kind == .networkChanged ? .outdated : error.kind == .tooLarge ? .failed(failure) : .lost(failure)
  }

  /// What it means that the command which opens a read has failed, after all the recovery that a command gets.
  init(commandFailure error: any Error, isExplicit: Bool) {
    guard let failure = error as? CommandFailure else {
      self = .failed(error)
      return
    }
    // Such a refusal is one of credentials, which a refresh has not mended.
    let isRefused = failure.response.map { $0.status < 500 && ![408, 425, 429].contains($0.status) } ?? false
    let wasGivenUpByUser = isExplicit && (failure.wasShown || failure.kind == .signInRequired)
    let isFinal = failure.isConclusive || failure.isPastDeadline || failure.kind == .accountChanged
    self = isFinal || isRefused || wasGivenUpByUser ? .failed(failure) : .lost(failure)
  }

  /// The failure to report if the deadline passes before the next connection.
  var atDeadline: CommandFailure {
    var failure = if case .lost(let failure) = self { failure } else { CommandFailure(.deadline) }
    failure.isPastDeadline = true
    return failure
  }

  /// What this ending means for a write whose reply had begun. That is never sent again, so the result is final.
  var forWrite: Ending {
    switch self {
    case .finished, .closed: .finished
    case .failed, .lost, .silent, .outdated: .failed(cause.ofWrite(.unknown))
    }
  }

  /// This ending as the failure of whatever it has cut off.
  var cause: CommandFailure {
    switch self {
    case .finished, .closed: .connectionClosed
    case .failed(let error): error as? CommandFailure ?? CommandFailure(.cancelled)
    case .lost(let failure): failure
    case .silent: CommandFailure(.timeout, detail: "The connection went silent.")
    case .outdated: CommandFailure(.connectionLost, detail: "The network changed, or the app was in the background.")
    }
  }
}

extension CommandFailure {
  static let connectionClosed: CommandFailure = CommandFailure(.connectionLost, message: "The connection is closed.")

  /// This failure as that of a write: a streamed request, or one message.
  func ofWrite(_ delivery: Delivery) -> CommandFailure {
    var failure = self
    failure.isWrite = true
    failure.delivery = delivery
    return failure
  }
}
