import Foundation

/// Why a transport has no reply, and how far the request got.
public struct TransportError: Error, Sendable, CustomStringConvertible {
  /// What went wrong.
  public struct Kind: Sendable, Hashable, CustomStringConvertible {
    /// The kind's name.
    public let description: String

    /// The device has no network.
    public static let noNetwork: Kind = Kind(description: "noNetwork")
    /// The only network costs more than the request's context allows.
    ///
    /// The command waits for another network, and the attempt does not count against the server.
    public static let networkDeclined: Kind = Kind(description: "networkDeclined")
    /// There is no route to the host.
    public static let noRoute: Kind = Kind(description: "noRoute")
    /// The host's name could not be resolved.
    public static let dns: Kind = Kind(description: "dns")
    /// The host did not accept the connection.
    public static let refused: Kind = Kind(description: "refused")
    /// The server's certificate is not trusted, or no secure connection could be agreed.
    public static let tls: Kind = Kind(description: "tls")
    /// The connection timed out.
    public static let timeout: Kind = Kind(description: "timeout")
    /// The connection ended before any reply.
    public static let connectionLost: Kind = Kind(description: "connectionLost")
    /// The transport gave the connection up because the device has left its network.
    ///
    /// A request that is repeatable or unsent starts again at once, and the attempt is not counted.
    public static let networkChanged: Kind = Kind(description: "networkChanged")
    /// The connection went silent, or the server is closing it and did not take the request. A new one may well work.
    ///
    /// It is treated like ``networkChanged`` twice in a row, and after that like ``connectionLost``.
    public static let connectionRetired: Kind = Kind(description: "connectionRetired")
    /// The reply is cut short or is not valid HTTP.
    public static let damagedReply: Kind = Kind(description: "damagedReply")
    /// The reply is over a size limit.
    public static let tooLarge: Kind = Kind(description: "tooLarge")
    /// The request cannot be sent as it is.
    public static let invalidRequest: Kind = Kind(description: "invalidRequest")
    /// A file to upload could not be read, or the sink could not take the reply.
    public static let storage: Kind = Kind(description: "storage")
    /// The task was cancelled.
    public static let cancelled: Kind = Kind(description: "cancelled")
  }

  /// How far a request got.
  public struct Stage: Sendable, Hashable {
    private let step: Int

    /// The transport can prove that no byte of the request left.
    public static let notSent: Stage = Stage(step: 0)
    /// Some of the request may have left.
    public static let sent: Stage = Stage(step: 1)
    /// The server had begun to reply.
    public static let replying: Stage = Stage(step: 2)
  }

  /// What went wrong.
  public var kind: Kind
  /// How far the request got.
  public var stage: Stage
  /// The technical cause in words, with no credentials in them.
  public var detail: String
  /// Where ``code`` comes from, such as `libcurl` or `NSURLErrorDomain`.
  public var domain: String = "Tideover"
  /// The number of the error within ``domain``.
  public var code: Int = 0
  /// The setting that kept the request off the network, if the transport knows of one.
  public var restriction: NetworkStatus.Restriction?
  /// What the supervisor threw, if that is why the request did not leave.
  var refusal: (any Error)?

  /// Makes an error.
  public init(_ kind: Kind, stage: Stage, detail: String = "") {
    self.kind = kind
    self.stage = stage
    self.detail = detail
  }

  /// The detail with its domain and code.
  public var description: String {
    (detail.isEmpty ? kind.description : detail) + (code == 0 ? "" : " (\(domain) \(code))")
  }

  package static func overLimit(_ part: String, _ limit: Int) -> TransportError {
    TransportError(.tooLarge, stage: .replying, detail: "The limit for a reply's \(part) is \(limit) bytes.")
  }

  package static func messageOverLimit(_ limit: Int) -> TransportError {
    TransportError(.tooLarge, stage: .replying, detail: "The limit for one event or message is \(limit) bytes.")
  }

  package static func networkChanged(stage: Stage) -> TransportError {
    TransportError(.networkChanged, stage: stage, detail: "The network changed.")
  }

  package static func wentSilent(stage: Stage) -> TransportError {
    TransportError(.connectionRetired, stage: stage, detail: "The connection went silent.")
  }

  /// Wraps what a body's reader or a sink has thrown.
  static func local(_ error: any Error, stage: Stage) -> TransportError {
    error as? TransportError ?? TransportError(.storage, stage: stage, detail: "\(error)")
  }

  /// Wraps what the supervisor has thrown to keep a request from leaving.
  static func departureRefused(_ error: any Error) -> TransportError {
    var reason = TransportError(.cancelled, stage: .notSent)
    reason.refusal = error
    return reason
  }

  static func proxyRefusal(status: Int, stage: Stage) -> TransportError {
    TransportError(.invalidRequest, stage: stage, detail: "The proxy refused the connection with status \(status).")
  }

  static func damaged(_ detail: String) -> TransportError {
    TransportError(.damagedReply, stage: .replying, detail: detail)
  }
}

extension TransportContext {
  /// The request checked once more, since a transport can be called without a queue.
  func checkedRequest() throws -> (request: HTTPRequest, url: AbsoluteURL) {
    do { return try request.checked() } catch {
      throw TransportError(.invalidRequest, stage: .notSent, detail: "\(error)")
    }
  }
}
