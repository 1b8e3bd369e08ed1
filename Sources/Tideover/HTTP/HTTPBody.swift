import Foundation

/// The content of a request, which is the same bytes on every attempt.
public struct HTTPBody: Sendable, Hashable {
  private let bytes: Data

  /// The `Content-Type` that is sent unless the request's headers give one.
  public var contentType: String?

  /// The content, or nil for a body that is not held in memory.
  public var data: Data? { bytes }

  /// The size in bytes.
  public var count: Int { bytes.count }

  /// Raw bytes.
  public static func data(_ data: Data, contentType: String? = "application/octet-stream") -> HTTPBody {
    HTTPBody(bytes: data, contentType: contentType)
  }

  /// Text, as UTF-8.
  public static func text(_ text: String, contentType: String = "text/plain; charset=utf-8") -> HTTPBody {
    data(Data(text.utf8), contentType: contentType)
  }

  /// A value encoded as JSON.
  public static func json(_ value: some Encodable, encoder: JSONEncoder = JSONEncoder()) throws -> HTTPBody {
    data(try encoder.encode(value), contentType: "application/json")
  }

  /// A URL-encoded form.
  public static func form(_ fields: Parameters) -> HTTPBody {
    text(fields.encoded, contentType: "application/x-www-form-urlencoded")
  }
}

extension HTTPBody: CustomStringConvertible, CustomReflectable {
  /// The size, without the content.
  public var description: String { "\(count) bytes" }

  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}
