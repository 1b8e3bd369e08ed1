import Foundation
import TideoverSupport

/// The content of a request, which is the same bytes on every attempt.
public struct HTTPBody: Sendable, Hashable {
  enum Segment: Sendable, Hashable {
    case bytes(Data)
    case file(FileSnapshot)

    var count: Int {
      switch self {
      case .bytes(let data): data.count
      case .file(let file): file.size
      }
    }
  }

  let segments: [Segment]

  /// The `Content-Type` that is sent unless the request's headers give one.
  public var contentType: String?

  /// The content, or nil if some of it is in a file. ``BodyReader`` reads any body.
  public var data: Data? {
    var whole = Data()
    for segment in segments {
      guard case .bytes(let data) = segment else { return nil }
      if whole.isEmpty { whole = data } else { whole += data }
    }
    return whole
  }

  /// The size in bytes.
  public var count: Int { segments.reduce(0) { $0.addingUpToMax($1.count) } }

  /// Whether it is sent piece by piece, with progress, and with a timeout that counts only stalls.
  package var isStreamed: Bool { count > 64 << 10 || hasFile }

  var hasFile: Bool { segments.contains { if case .file = $0 { true } else { false } } }

  /// The file, if the body is one file and nothing else.
  var plainFile: FileSnapshot? { if segments.count == 1, case .file(let file) = segments[0] { file } else { nil } }

  package var plainFileURL: URL? { plainFile.map { URL(fileURLWithPath: $0.path) } }

  /// Raw bytes.
  public static func data(_ data: Data, contentType: String? = "application/octet-stream") -> HTTPBody {
    HTTPBody(segments: [.bytes(data)], contentType: contentType)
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

  /// A file, read as it is sent. If it changes before then, the command fails sooner than send other bytes.
  public static func file(_ url: URL, contentType: String? = "application/octet-stream") throws -> HTTPBody {
    HTTPBody(segments: [.file(try FileSnapshot(url))], contentType: contentType)
  }
}

extension HTTPBody: CustomStringConvertible, CustomReflectable {
  /// The size, without the content.
  public var description: String { "\(count) bytes" }

  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}
