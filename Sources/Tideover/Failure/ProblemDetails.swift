import TideoverSupport

/// A server's explanation of an error status, as RFC 9457 defines it.
public struct ProblemDetails: Sendable, Hashable {
  /// A URI that names the kind of problem.
  public let type: String?
  /// A summary of the kind of problem.
  public let title: String?
  /// An explanation of this occurrence.
  public let detail: String?
  /// A URI that names this occurrence.
  public let instance: String?

  /// An error reply larger than this is not searched for an explanation.
  static let maxBytes: Int = 256 << 10

  init?(_ response: HTTPResponse) {
    guard response.body.count <= Self.maxBytes, let json = JSONValue(response.utf8Body), json.members != nil else {
      return nil
    }
    // The RFC says to ignore a member of the wrong type.
    func string(_ name: String) -> String? { if case .string(let text) = json[name] { text } else { nil } }
    type = string("type")
    title = string("title")
    detail = string("detail")
    instance = string("instance")
    let isDeclared = response.headers["Content-Type"]?.lowercased().hasPrefix("application/problem+json") == true
    guard isDeclared || title != nil else { return nil }
  }

  var words: String? {
    let parts = [title, detail].compactMap { $0 }.filter { !$0.isEmpty }
    return parts.isEmpty ? nil : parts.joined(separator: ": ")
  }
}
