import Foundation
import TideoverSupport

/// The parts of a `multipart/form-data` body (RFC 7578), encoded as browsers encode them.
public struct MultipartForm: Sendable {
  fileprivate let boundary: String = "tideover-" + UUID().uuidString
  fileprivate var segments: [HTTPBody.Segment] = []

  /// Makes an empty form.
  public init() {}

  /// Adds a text field.
  public mutating func add(_ name: String, _ value: String) { add(name, .data(Data(value.utf8), contentType: nil)) }

  /// Adds any body as a part, with its content type.
  public mutating func add(_ name: String, _ body: HTTPBody, fileName: String? = nil) {
    var head = "--\(boundary)\r\nContent-Disposition: form-data; name=\(Self.quoted(name))"
    if let fileName { head += "; filename=\(Self.quoted(fileName))" }
    if let type = body.contentType {
      head += "\r\nContent-Type: " + String(decoding: type.utf8.filter { !$0.isControl }, as: UTF8.self)
    }
    segments += [.bytes(Data((head + "\r\n\r\n").utf8))] + body.segments + [.bytes(Data("\r\n".utf8))]
  }

  /// Adds a file. Unless they are given, it has its own name, and a content type that goes by its extension.
  public mutating func add(_ name: String, file: URL, contentType: String? = nil, fileName: String? = nil) throws {
    let type = contentType ?? Self.types[file.pathExtension.lowercased()] ?? "application/octet-stream"
    add(name, try .file(file, contentType: type), fileName: fileName ?? file.lastPathComponent)
  }

  /// Raw UTF-8 with three escapes, as the HTML standard has it. RFC 7578 forbids `filename*`.
  private static func quoted(_ text: String) -> String {
    var bytes: [UInt8] = []
    for byte in text.utf8 {
      if byte.isOne(of: "\"\r\n") { bytes.appendEscaped(byte) } else { bytes.append(byte) }
    }
    return "\"" + String(decoding: bytes, as: UTF8.self) + "\""
  }

  private static let types: [String: String] = [
    "jpg": "image/jpeg", "jpeg": "image/jpeg", "png": "image/png", "gif": "image/gif", "webp": "image/webp",
    "heic": "image/heic", "svg": "image/svg+xml", "pdf": "application/pdf", "json": "application/json",
    "xml": "application/xml", "zip": "application/zip", "txt": "text/plain", "csv": "text/csv", "html": "text/html",
    "mp4": "video/mp4", "mov": "video/quicktime", "mp3": "audio/mpeg", "m4a": "audio/mp4",
  ]
}

extension HTTPBody {
  /// A multipart form. Its files are read as it is sent.
  public static func multipart(_ form: MultipartForm) -> HTTPBody {
    HTTPBody(
      segments: form.segments + [.bytes(Data("--\(form.boundary)--\r\n".utf8))],
      contentType: "multipart/form-data; boundary=" + form.boundary)
  }
}
