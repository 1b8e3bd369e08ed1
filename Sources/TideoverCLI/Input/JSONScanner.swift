import Foundation

/// Checks JSON (RFC 8259) and hands back values as they were written. A decoder would round their numbers.
struct JSONScanner {
  struct Problem: Error, CustomStringConvertible {
    let description: String
  }

  /// One value's own text.
  typealias Raw = ArraySlice<UInt8>

  /// The line that the scanner has reached, from 1.
  private(set) var line: Int = 1

  private let bytes: Raw
  private let maxDepth: Int
  private var index: Int

  init(_ text: String, maxDepth: Int = 512) { self.init(Raw(text.utf8), maxDepth: maxDepth) }

  init(_ bytes: Raw, maxDepth: Int = 512) {
    self.bytes = bytes
    self.maxDepth = maxDepth
    index = bytes.startIndex
  }

  /// Skips white space, and returns whether that was all there was.
  mutating func skipToValue() -> Bool {
    while let byte = next, byte == 0x20 || byte == 0x09 || byte == 0x0A || byte == 0x0D {
      index += 1
      if byte == 0x0A || (byte == 0x0D && next != 0x0A) { line += 1 }
    }
    return next == nil
  }

  /// Takes `word` if it comes next.
  mutating func take(_ word: String) -> Bool {
    _ = skipToValue()
    guard bytes[index...].starts(with: word.utf8) else { return false }
    index += word.utf8.count
    return true
  }

  /// Takes the rest of the line, if a comment or a Markdown fence comes next.
  mutating func takeComment() -> Bool {
    guard take("//") || take("#") || take("```") else { return false }
    while let byte = next, byte != 0x0A, byte != 0x0D { index += 1 }
    return true
  }

  /// Checks that the rest of the input is exactly one value.
  mutating func checkWhole() throws {
    _ = try value()
    guard skipToValue() else { throw Problem(description: "more text after the JSON value") }
  }

  /// The members of the object that comes next. A comma may follow the last.
  mutating func members() throws -> [(name: String, value: Raw)] {
    guard take("{") else { throw unexpected("an object") }
    var members: [(name: String, value: Raw)] = []
    repeat {
      guard !take("}") else { return members }
      members.append((try Self.string(name()) ?? "", try value()))
    } while take(",")
    guard take("}") else { throw unexpected("a comma or }") }
    return members
  }

  /// The text of a string value, or nil for a value of another type.
  static func string(_ raw: Raw) throws -> String? {
    guard raw.first == 0x22 else { return nil }
    guard raw.contains(0x5C) else { return String(decoding: raw.dropFirst().dropLast(), as: UTF8.self) }
    guard let text = try? JSONDecoder().decode(String.self, from: Data(raw)) else {
      throw Problem(description: "a string with half of a surrogate pair")
    }
    return text
  }

  private var next: UInt8? { index < bytes.endIndex ? bytes[index] : nil }

  /// Keeps its own stack of open brackets, so that no input can overflow the real one.
  private mutating func value() throws -> Raw {
    _ = skipToValue()
    let start = index
    var closers: [String] = []
    while true {
      if let closer = take("{") ? "}" : take("[") ? "]" : nil {
        guard closers.count < maxDepth else {
          throw Problem(description: "nesting deeper than the limit of \(maxDepth)")
        }
        if !take(closer) {
          closers.append(closer)
          if closer == "}" { _ = try name() }
          continue
        }
      } else if next == 0x22 {
        try skipString()
      } else if !(take("true") || take("false") || take("null")) {
        try skipNumber()
      }
      while let closer = closers.last, !take(",") {
        guard take(closer) else { throw unexpected("a comma or \(closer)") }
        closers.removeLast()
      }
      guard let closer = closers.last else { return bytes[start..<index] }
      if closer == "}" { _ = try name() }
    }
  }

  private mutating func name() throws -> Raw {
    guard !skipToValue(), next == 0x22 else { throw unexpected("a name in double quotes") }
    let start = index
    try skipString()
    let name = bytes[start..<index]
    guard take(":") else { throw unexpected("a colon") }
    return name
  }

  private mutating func skipString() throws {
    index += 1
    while !skip(oneOf: "\"") {
      guard let byte = next, byte >= 0x20 else { throw unexpected("the string's closing quote") }
      index += 1
      guard byte == 0x5C, !skip(oneOf: "\"\\/bfnrt") else { continue }
      guard skip(oneOf: "u"), (0..<4).allSatisfy({ _ in skip(oneOf: "0123456789abcdefABCDEF") }) else {
        throw unexpected("a valid escape")
      }
    }
  }

  private mutating func skipNumber() throws {
    _ = skip(oneOf: "-")
    guard skip(oneOf: "0") || skipDigits() else { throw unexpected("a value") }
    if skip(oneOf: "."), !skipDigits() { throw unexpected("a digit") }
    guard skip(oneOf: "eE") else { return }
    _ = skip(oneOf: "+-")
    guard skipDigits() else { throw unexpected("a digit") }
  }

  private mutating func skipDigits() -> Bool {
    let start = index
    while skip(oneOf: "0123456789") {}
    return index > start
  }

  private mutating func skip(oneOf set: StaticString) -> Bool {
    guard let byte = next, set.withUTF8Buffer({ $0.contains(byte) }) else { return false }
    index += 1
    return true
  }

  private func unexpected(_ wanted: String) -> Problem {
    let found = String(decoding: bytes[index...].prefix(4), as: UTF8.self).unicodeScalars.first
    let name = found.map { $0 == "\n" || $0 == "\r" ? "the end of the line" : String($0).debugDescription }
    return Problem(description: "\(name ?? "the end") where \(wanted) should be")
  }
}

extension JSONScanner {
  /// Throws a usage error that names the flag and the line, unless `text` is one JSON value.
  static func check(_ text: String, givenAs flag: String) throws {
    var scanner = JSONScanner(text)
    do { try scanner.checkWhole() } catch {
      throw UsageError("\(flag): line \(scanner.line): not valid JSON: found \(error)")
    }
  }
}
