import Foundation
import TideoverSupport

/// A whole reply from a server.
public struct HTTPResponse: Sendable {
  /// The status code.
  public var status: Int
  /// The headers.
  public var headers: HTTPHeaders
  /// The body, decompressed.
  public var body: Data
  /// The protocol that carried it, such as `HTTP/2`, if the transport knows.
  public var version: String?

  package var finalURL: String?
  /// Whether the system may have sent the request more than once, so that this answers only the last try.
  ///
  /// A transport sets it. An earlier try may have applied a write, so a refusal then leaves the write in doubt.
  package var mayHaveBeenRepeated: Bool = false
  /// Whether it is the reply to the one earlier attempt that is in doubt, which the system has carried on.
  package var answersAttemptInDoubt: Bool = false
  /// Whether a write was redirected here, and its command has not said that any page confirms it.
  package var followsWrite: Bool = false
  /// What stages have to tell the command's `decode`, such as a stored reply's age.
  package var notes: TypedBag = TypedBag()

  /// Makes a response.
  public init(status: Int, headers: HTTPHeaders = [:], body: Data = Data()) {
    self.status = status
    self.headers = headers
    self.body = body
  }

  /// The URL that answered, after any redirects.
  public var url: URL? { finalURL.flatMap { URL(string: $0) } }
}

extension HTTPResponse: CustomStringConvertible, CustomReflectable {
  /// The status and size, without the content.
  public var description: String { "HTTP \(status), \(body.count) bytes" }

  /// A mirror that shows no secret.
  public var customMirror: Mirror { Mirror(self, children: ["headers": headers]) }
}
