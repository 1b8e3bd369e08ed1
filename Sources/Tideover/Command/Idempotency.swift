import Foundation

/// Declares that an endpoint honours idempotency keys, and how.
public struct Idempotency: Sendable {
  /// The header that carries the key.
  public var headerName: String = "Idempotency-Key"
  /// Whether the key goes in double quotes, as a structured field.
  public var quotesKey: Bool = false
  /// How long the server remembers a key. After that, a write in doubt is not sent again.
  public var keyLifetime: Duration = .seconds(24 * 3600)
  /// Whether a reply is the stored result of an earlier attempt. Only such a refusal settles a write in doubt.
  public var isReplayedResult: @Sendable (HTTPResponse) -> Bool = { response in
    ["Idempotent-Replayed", "Idempotency-Replayed"].contains { response.headers[$0]?.lowercased() == "true" }
  }
  /// A status under which the server repeats the body of an earlier success, as some do with 409.
  public var replayedSuccessStatus: Int?
  /// The status that means "an earlier attempt is still running". It is read so only after an attempt in doubt.
  public var stillRunningStatus: Int? = 409
  /// How long to keep asking while the server says that it is still running.
  public var maxWaitWhileRunning: Duration = .seconds(30)
  /// Whether a write may be sent again after a 500. Some servers forget the key then.
  public var replaysAfterServerError: Bool = false
  /// Whether the server keeps keys apart for each access token, and not for each account.
  ///
  /// Such a server takes a replay under a refreshed token for a new write. With this set, a write in doubt is replayed
  /// only under the token that it first carried, and is otherwise left `unknown`.
  public var isTiedToToken: Bool = false

  /// Makes the default declaration.
  public init() {}

  /// Puts `key` in the request, unless it has a key already, and returns the one that it carries.
  func apply(_ key: @autoclosure () -> String, to request: inout HTTPRequest) -> String {
    if let existing = request.headers[headerName] { return existing.trimmingCharacters(in: ["\""]) }
    let key = key()
    let escaped = key.map { $0 == "\"" || $0 == "\\" ? "\\\($0)" : "\($0)" }
    request.headers.add(headerName, quotesKey ? "\"\(escaped.joined())\"" : key)
    return key
  }
}
