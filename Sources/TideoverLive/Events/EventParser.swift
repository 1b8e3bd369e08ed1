import Tideover
import TideoverSupport

/// Reads one `text/event-stream` body, in pieces of any size, as the WHATWG HTML standard says. It does no I/O.
struct EventParser {
  private static let lineFeed: UInt8 = 0x0A
  private static let carriageReturn: UInt8 = 0x0D
  private static let byteOrderMark: [UInt8] = [0xEF, 0xBB, 0xBF]
  /// What a line may hold beside an event's data: a byte order mark, and `data: `.
  private static let lineOverhead: Int = 9
  /// The longest `retry`, in milliseconds. It is the limit that `Retry-After` has.
  private static let maxRetry: Int = 3_600_000
  /// A buffer that has grown past this for one large event is not kept for the next.
  private static let maxKeptBytes: Int = 64 << 10

  /// The id to resume from. An event's own counts only once that event is whole.
  private(set) var lastEventID: String?
  /// How long the server has asked clients to wait before they reconnect.
  private(set) var retry: Duration?

  private let maxBytes: Int
  /// The start of a line that the last piece did not finish.
  private var partialLine: [UInt8] = []
  private var isFirstLine: Bool = true
  /// Whether the last line ended with a carriage return, which a line feed may still follow.
  private var isAfterCarriageReturn: Bool = false
  private var id: String?
  private var type: String?
  private var data: [UInt8] = []
  private var hasData: Bool = false

  /// `maxBytes` is the limit for an event's data, and for any other line.
  init(lastEventID: String?, maxBytes: Int) {
    self.lastEventID = lastEventID
    self.maxBytes = maxBytes
    id = lastEventID
  }

  /// Whether the bytes so far end inside an event.
  var isInsideEvent: Bool { hasData || !partialLine.isEmpty }

  /// Adds the events that this piece completes. Past the limit it throws, after adding those that came before.
  mutating func read(_ piece: Bytes, into events: inout [ServerEvent]) throws {
    var start = 0
    for index in piece.indices where piece[index] == Self.lineFeed || piece[index] == Self.carriageReturn {
      let isRestOfLineEnd = isAfterCarriageReturn && index == start && piece[index] == Self.lineFeed
      if !isRestOfLineEnd { try endLine(with: piece.part(start..<index), &events) }
      isAfterCarriageReturn = piece[index] == Self.carriageReturn
      start = index + 1
    }
    guard start < piece.count else { return }
    isAfterCarriageReturn = false
    try checkLineLength(adding: piece.count - start)
    partialLine += piece.part(from: start)
  }

  private func checkLineLength(adding count: Int) throws {
    guard partialLine.count + count - Self.lineOverhead <= maxBytes else {
      throw TransportError.messageOverLimit(maxBytes)
    }
  }

  private mutating func endLine(with rest: Bytes, _ events: inout [ServerEvent]) throws {
    try checkLineLength(adding: rest.count)
    guard !partialLine.isEmpty else { return try read(line: rest, &events) }
    partialLine += rest
    let line = partialLine
    partialLine = []
    try line.withUnsafeBufferPointer { try read(line: $0, &events) }
  }

  private mutating func read(line: Bytes, _ events: inout [ServerEvent]) throws {
    let line = isFirstLine && line.starts(with: Self.byteOrderMark) ? line.part(from: Self.byteOrderMark.count) : line
    isFirstLine = false
    guard !line.isEmpty else { return dispatch(into: &events) }
    let colon = line.firstIndex(of: UInt8(ascii: ":")) ?? line.count
    var value = line.part(from: min(colon + 1, line.count))
    if value.first == UInt8(ascii: " ") { value = value.part(from: 1) }
    try read(field: line.part(0..<colon), value)
  }

  /// A comment is a field with no name, and is ignored like any other that is not known.
  private mutating func read(field name: Bytes, _ value: Bytes) throws {
    if name.equals("data") {
      if hasData { data.append(Self.lineFeed) }
      guard data.count + value.count <= maxBytes else { throw TransportError.messageOverLimit(maxBytes) }
      data += value
      hasData = true
    } else if name.equals("id"), !value.contains(0) {
      id = value.isEmpty ? nil : String(decoding: value, as: UTF8.self)
    } else if name.equals("event") {
      type = value.isEmpty ? nil : String(decoding: value, as: UTF8.self)
    } else if name.equals("retry"), !value.isEmpty, value.allSatisfy(\.isDigit) {
      retry = .milliseconds(value.reduce(0) { min($0 * 10 + Int($1 - UInt8(ascii: "0")), Self.maxRetry) })
    }
  }

  private mutating func dispatch(into events: inout [ServerEvent]) {
    lastEventID = id
    if hasData {
      events.append(ServerEvent(type: type ?? "message", id: id, data: String(decoding: data, as: UTF8.self)))
    }
    type = nil
    hasData = false
    data.removeAll(keepingCapacity: data.capacity <= Self.maxKeptBytes)
  }
}

extension Bytes {
  fileprivate func equals(_ word: StaticString) -> Bool {
    count == word.utf8CodeUnitCount && word.withUTF8Buffer { elementsEqual($0) }
  }
}
