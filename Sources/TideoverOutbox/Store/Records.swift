import Foundation
import Tideover

/// Everything that is stored about a command when it is enqueued.
struct NewEntry: Sendable {
  var id: String
  var kind: String
  var lane: String?
  var account: String?
  var isRepeatable: Bool
  var created: Date
  var expires: Date?
  var key: String?
  /// Without its body, if that is in `attachment`.
  var request: HTTPRequest
  var attachment: String?
  var payload: Data
}

/// An entry that one sender has taken, to see it through one run.
struct Claim: Sendable {
  /// Names one run of one entry, by a random number. A change for any other turn does nothing.
  struct Turn: Sendable, Hashable {
    var id: String
    var number: Int
  }

  var turn: Turn
  var entry: NewEntry
  var isUnknown: Bool
  var doubtSince: Date?

  func doubt(at now: Date) -> (age: Double, isConclusive: Bool)? {
    // A clock that has been set back gives no way to tell whether the key is still good.
    doubtSince.map { (age: $0 <= now + 1 ? now.timeIntervalSince($0) : 1e12, isConclusive: isUnknown) }
  }
}

/// What a run's result means for its entry.
struct Settlement: Sendable {
  var state: OutboxEntry.State
  var isInDoubt: Bool = false
  var failure: CommandFailure?
  var response: HTTPResponse?
  var output: Data?

  static func success(_ response: HTTPResponse?, output: Data? = nil) -> Settlement {
    Settlement(state: .succeeded, response: response, output: output)
  }

  static func failure(_ error: any Error, isRepeatable: Bool) -> Settlement {
    guard let failure = error as? CommandFailure else { return Settlement(state: .pending) }
    if failure.delivery == .applied { return .success(nil) }
    var state: OutboxEntry.State = .pending
    if failure.isWriteInDoubt {
      if failure.isConclusive || !isRepeatable { state = .unknown }
    } else if failure.isConclusive, !failure.mayPass {
      state = .failed
    }
    return Settlement(state: state, isInDoubt: failure.isWriteInDoubt, failure: failure, response: failure.response)
  }
}

extension CommandFailure {
  /// Whether a final failure is about this moment and not this write: a portal's certificate, a full disk, no login.
  fileprivate var mayPass: Bool { kind == .tls || kind == .storage || kind == .middleware || response?.status == 401 }
}

/// The stored form of a failure.
struct StoredFailure: Codable {
  var kind: String
  var layer: String
  var delivery: String
  var message: String
  /// The kind's own message, where `message` is another. It tells a server's words from ours, which an app may replace.
  var kindMessage: String?
  var detail: String?
  var code: String?
  var messages: [String]?

  init(_ failure: CommandFailure) {
    kind = "\(failure.kind)"
    layer = "\(failure.layer)"
    delivery = "\(failure.delivery)"
    message = failure.message
    detail = failure.detail
    kindMessage = failure.kind.message == message ? nil : failure.kind.message
    code = failure.applicationError?.code
    messages = failure.applicationError?.messages
  }

  var failure: CommandFailure {
    var failure = CommandFailure(
      .init(kind, kindMessage ?? message, layer: .init(description: layer)), message: message, detail: detail,
      underlying: messages.map { ApplicationError(code: code, messages: $0) })
    failure.delivery = Delivery(description: delivery)
    failure.isWrite = true
    return failure
  }
}
