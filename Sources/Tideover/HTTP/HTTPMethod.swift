import TideoverSupport

/// An HTTP request method.
public struct HTTPMethod: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
  /// The method as it is sent.
  public let rawValue: String

  /// Whether the method may change something, as all but GET, HEAD and OPTIONS may.
  public let isWrite: Bool
  package let isRepeatable: Bool
  let isUsable: Bool

  /// Makes a method from its name, which is case-sensitive.
  public init(rawValue: String) {
    self.rawValue = rawValue
    isWrite = rawValue != "GET" && rawValue != "HEAD" && rawValue != "OPTIONS"
    isRepeatable = !isWrite || rawValue == "PUT" || rawValue == "DELETE"
    isUsable = rawValue.withBytes(\.isToken) && rawValue != "CONNECT"
  }

  /// GET, a read.
  public static let get: HTTPMethod = HTTPMethod(rawValue: "GET")
  /// HEAD, a read.
  public static let head: HTTPMethod = HTTPMethod(rawValue: "HEAD")
  /// OPTIONS, a read.
  public static let options: HTTPMethod = HTTPMethod(rawValue: "OPTIONS")
  /// POST, a write that is not repeatable.
  public static let post: HTTPMethod = HTTPMethod(rawValue: "POST")
  /// PUT, a repeatable write.
  public static let put: HTTPMethod = HTTPMethod(rawValue: "PUT")
  /// PATCH, a write that is not repeatable.
  public static let patch: HTTPMethod = HTTPMethod(rawValue: "PATCH")
  /// DELETE, a repeatable write.
  public static let delete: HTTPMethod = HTTPMethod(rawValue: "DELETE")

  /// The method's name.
  public var description: String { rawValue }
}
