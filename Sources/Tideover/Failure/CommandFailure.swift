import Foundation
import TideoverSupport

/// The one error that commands fail with.
public struct CommandFailure: Error, Sendable {
  /// Where in the exchange a failure arose.
  public struct Layer: Sendable, Hashable, CustomStringConvertible {
    /// The layer's name.
    public let description: String

    package init(description: String) { self.description = description }

    /// There was no usable reply.
    public static let system: Layer = Layer(description: "system")
    /// The status is outside the command's accepted set.
    public static let http: Layer = Layer(description: "http")
    /// The reply's envelope holds an error.
    public static let application: Layer = Layer(description: "application")
    /// The body is not what the command expected.
    public static let payload: Layer = Layer(description: "payload")
  }

  /// What went wrong.
  public package(set) var kind: Kind
  /// Whether the request took effect, taking all attempts together.
  public package(set) var delivery: Delivery = .notSent
  /// Whether the command is a write.
  public package(set) var isWrite: Bool = false
  /// How many attempts were made.
  public package(set) var attempts: Int = 0
  /// The last reply, if there was one.
  public package(set) var response: HTTPResponse?
  /// The error beneath, such as a ``TransportError``, an ``ApplicationError`` or a `DecodingError`.
  public package(set) var underlying: (any Error)?
  /// A short sentence fit to show a user, in the server's own words where it gave some.
  public package(set) var message: String
  /// Whether a listener has shown this trouble already, so that a screen need not.
  public package(set) var wasShown: Bool = false
  /// Whether the deadline ended the command. The other properties then describe its last real failure.
  public package(set) var isPastDeadline: Bool = false

  /// The technical cause, for logs.
  package var detail: String?
  /// What decodes the reply's body for ``errorBody``.
  package var coder: Box<Coder>?
  /// Whether sending the request again, however much later, is pointless or unsafe.
  package var isConclusive: Bool = false

  package init(_ kind: Kind, message: String? = nil, detail: String? = nil, underlying: (any Error)? = nil) {
    self.kind = kind
    self.message = message ?? kind.message
    self.detail = detail
    self.underlying = underlying
  }

  /// Where in the exchange the failure arose.
  public var layer: Layer { kind.layer }

  /// Whether this is a write that may have gone through.
  public var isWriteInDoubt: Bool { isWrite && delivery == .unknown }

  /// The reply's RFC 9457 problem details, if it has some.
  public var problem: ProblemDetails? { response.flatMap(ProblemDetails.init) }

  /// The error in the reply's envelope, under any status.
  public var applicationError: ApplicationError? { underlying as? ApplicationError }

  /// The domain and code of ``underlying``.
  public var underlyingCode: (domain: String, code: Int)? {
    if let error = underlying as? TransportError { return (error.domain, error.code) }
    return underlying.map { (($0 as NSError).domain, ($0 as NSError).code) }
  }

  /// This failure as it applies to a command that only waited on it, and so must not see another's reply.
  var shared: CommandFailure {
    var copy = self
    copy.response = nil
    copy.isPastDeadline = false
    copy.isConclusive = false
    return copy
  }

  /// This failure, marked as one that a listener has shown.
  var shown: CommandFailure {
    var copy = self
    copy.wasShown = true
    return copy
  }

  /// This failure as that of a write which may have been applied, and cannot be sent again.
  func leavingDoubt(after attempts: Int) -> CommandFailure {
    var copy = self
    copy.delivery = .unknown
    copy.isWrite = true
    copy.attempts = attempts
    copy.isConclusive = true
    return copy
  }

  /// Removes secrets that a server or a decoder has quoted back.
  mutating func redact(_ secrets: [String]) {
    // A very short secret would match inside ordinary words.
    for secret in secrets where secret.utf8.count >= 6 {
      message = message.replacingExactly(secret, with: "<hidden>")
      detail = detail?.replacingExactly(secret, with: "<hidden>")
    }
  }
}

extension CommandFailure: LocalizedError, CustomStringConvertible, CustomReflectable {
  /// The same as ``message``.
  public var errorDescription: String? { message }

  /// The technical cause, such as the path of a missing field.
  public var failureReason: String? { detail }

  /// Everything that a log needs, and no credentials.
  public var description: String {
    let facts = "[\(layer)/\(kind), delivery: \(delivery), attempts: \(attempts)]"
    return [message, detail, facts].compactMap { $0 }.joined(separator: " ")
  }

  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}
