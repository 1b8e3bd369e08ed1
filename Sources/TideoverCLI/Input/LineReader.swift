import Foundation

/// Reads UTF-8 lines as they come, with any kind of line end and with or without a byte order mark.
struct LineReader {
  private let descriptor: Int32
  private let maxBytes: Int
  private var unread: ArraySlice<UInt8> = []
  private var isFirstLine: Bool = true
  /// Whether the last line ended with a carriage return, which a line feed may still follow.
  private var isAfterCarriageReturn: Bool = false
  /// Set if the input starts with UTF-16's byte order mark, so that none of its lines can be sent.
  private var isWideText: Bool = false

  init(descriptor: Int32, maxBytes: Int) {
    self.descriptor = descriptor
    self.maxBytes = maxBytes
  }

  /// The next line, or why it is not usable; nil at the end of the input. It blocks until a whole line has come.
  mutating func next() -> Result<String, UsageError>? {
    guard !isWideText, var line = nextBytes() else { return nil }
    isWideText = isFirstLine && (line.starts(with: [0xFF, 0xFE]) || line.starts(with: [0xFE, 0xFF]))
    if isFirstLine, line.starts(with: [0xEF, 0xBB, 0xBF]) { line.removeFirst(3) }
    isFirstLine = false
    guard !isWideText else { return .failure(UsageError("the input is UTF-16, so none of it is; save it as UTF-8")) }
    guard line.count <= maxBytes else { return .failure(UsageError("the limit for a line is \(maxBytes) bytes")) }
    let text = String(decoding: line, as: UTF8.self)
    return text.utf8.elementsEqual(line) ? .success(text) : .failure(UsageError("it is not UTF-8"))
  }

  /// Of a line past the limit, it keeps only enough to show that.
  private mutating func nextBytes() -> [UInt8]? {
    var line: [UInt8] = []
    while !unread.isEmpty || fill() {
      if isAfterCarriageReturn, unread.first == 0x0A { unread.removeFirst() }
      let part = unread.prefix { $0 != 0x0A && $0 != 0x0D }
      let isWhole = part.count < unread.count
      if line.count <= maxBytes + 4 { line += part }
      isAfterCarriageReturn = unread.dropFirst(part.count).first == 0x0D
      unread = unread.dropFirst(part.count + 1)
      if isWhole { return line }
    }
    return line.isEmpty ? nil : line
  }

  private mutating func fill() -> Bool {
    var piece = [UInt8](repeating: 0, count: 64 << 10)
    var count: Int
    repeat { count = read(descriptor, &piece, piece.count) } while count < 0 && errno == EINTR
    unread = piece[..<max(count, 0)]
    return !unread.isEmpty
  }
}
