import Foundation
import Tideover
import TideoverSupport

/// The output that an outbox entry will have, for a later command to use.
///
/// ```swift
/// struct AddComment: DurableCommand {
///   let note: EntryReference<Note>
///
///   func makeRequest(using coder: Coder) throws -> HTTPRequest {
///     HTTPRequest(.post, "/notes/\(try note.output.id)/comments")
///   }
/// }
///
/// let note = try await outbox.add(AddNote(text: "Milk"))
/// try await outbox.add(AddComment(note: note))
/// ```
///
/// The outbox finds a command's references as it encodes the command, wherever they are in it. The command then waits
/// until their entries have succeeded, and only then is its request built.
public struct EntryReference<Output: Sendable>: Sendable {
  private enum Source: Sendable {
    /// The input is there only in a command that the outbox has decoded in order to build or send it.
    case entry(EntryName, Input?)
    case known(Output, headerLines: String)
  }

  private let source: Source

  package init(_ name: EntryName) { source = .entry(name, nil) }

  /// Wraps a value that is known already, such as a note that came from the server. It makes no command wait.
  public init(_ output: Output, headers: HTTPHeaders = [:]) where Output: Codable {
    source = .known(output, headerLines: headers.lines)
  }

  /// The id of its entry. It is empty for a known value.
  public var id: String { name?.id ?? "" }

  /// The entry's output. Read it in `makeRequest` or `reconcile`, and not in `decode`: elsewhere it may throw.
  public var output: Output {
    get throws {
      if case .known(let output, _) = source { return output }
      return try input.output(as: Output.self)
    }
  }

  /// The `ETag`, `Location`, `Last-Modified` and `Content-Type` of the entry's reply. Read them where you may read ``output``.
  ///
  /// An entry that was settled by reconciling or by the app has no reply, and so no headers.
  public var headers: HTTPHeaders {
    get throws {
      if case .known(_, let lines) = source { return HTTPHeaders(lines: lines) }
      return try input.result.response?.headers ?? [:]
    }
  }

  package var knownOutput: Output? { if case .known(let output, _) = source { output } else { nil } }

  package var name: EntryName? { if case .entry(let name, _) = source { name } else { nil } }

  private var input: Input {
    get throws {
      if case .entry(_, let input?) = source { return input }
      throw InvalidRequest("The output of \(id.debugDescription) can be read only in makeRequest and reconcile.")
    }
  }
}

extension EntryReference: Codable {
  /// The coded form is part of the store's format.
  private enum CodingKeys: CodingKey {
    case entry
    case stamp
    case output
    case headers
  }

  /// Reads a reference that was encoded earlier, by this process or another.
  public init(from decoder: any Decoder) throws {
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    if let id = try fields.decodeIfPresent(String.self, forKey: .entry) {
      let name = EntryName(id: id, stamp: try fields.decode(Int.self, forKey: .stamp))
      CommandCoding.needs?.withLock { $0.entries.insert(name) }
      source = .entry(name, CommandCoding.inputs?.byEntry[name])
    } else if let type = Output.self as? any Decodable.Type,
      let output = try fields.decode(type, forKey: .output) as? Output
    {
      source = .known(output, headerLines: try fields.decode(String.self, forKey: .headers))
    } else {
      throw DecodingError.dataCorruptedError(forKey: .entry, in: fields, debugDescription: "It names no entry.")
    }
  }

  /// Writes the entry's name, or the known value.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: CodingKeys.self)
    switch source {
    case .entry(let name, _):
      CommandCoding.needs?.withLock { $0.entries.insert(name) }
      try fields.encode(name.id, forKey: .entry)
      try fields.encode(name.stamp, forKey: .stamp)
    case .known(let output, let lines):
      if let output = output as? any Encodable { try fields.encode(output, forKey: .output) }
      try fields.encode(lines, forKey: .headers)
    }
  }
}

extension EntryReference: Equatable where Output: Equatable {
  /// Whether both name the same entry, or hold the same value.
  public static func == (lhs: EntryReference, rhs: EntryReference) -> Bool {
    guard case .known(let left, let leftLines) = lhs.source, case .known(let right, let rightLines) = rhs.source else {
      return lhs.name == rhs.name
    }
    return left == right && leftLines == rightLines
  }
}
