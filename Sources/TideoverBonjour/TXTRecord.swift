import Foundation
import Tideover
import TideoverSupport

/// A service's attributes (RFC 6763, section 6). Keys ignore case; a key may have bytes, an empty value or none.
public struct TXTRecord: Sendable, Hashable {
  /// One attribute.
  public struct Entry: Sendable, Hashable {
    /// The key, in the case that it was given.
    public let key: String
    /// The value, or nil for a key that stands alone.
    public let value: Data?

    /// The value as UTF-8, with any other bytes replaced.
    public var text: String? { value.map { String(decoding: $0, as: UTF8.self) } }

    fileprivate var bytes: Data { Data(key.utf8) + (value.map { [UInt8(ascii: "=")] + $0 } ?? Data()) }
  }

  /// What fits in the largest mDNS packet beside the record's name.
  private static let maxBytes: Int = 8900

  /// Every attribute, in order.
  public private(set) var entries: [Entry] = []

  /// Makes an empty record.
  public init() {}

  /// Reads the wire format. The first of a repeated key counts, and a damaged tail is ignored.
  public init(data: Data) {
    var rest = data
    var seen: Set<[UInt8]> = []
    while let length = rest.popFirst().map(Int.init), length <= rest.count {
      let key = rest.prefix(length).prefix { $0 != UInt8(ascii: "=") }
      let value = key.count < length ? Data(rest.prefix(length).dropFirst(key.count + 1)) : nil
      rest = rest.dropFirst(length)
      guard !key.isEmpty, let name = String(data: key, encoding: .utf8), seen.insert(name.foldedBytes).inserted
      else { continue }
      entries.append(Entry(key: name, value: value))
    }
  }

  /// The attribute with this key, if there is one.
  public subscript(key: String) -> Entry? { entries.first { $0.key.equalsIgnoringCase(key) } }

  /// Sets a key to text, or with nil to stand alone.
  public mutating func set(_ key: String, _ text: String?) { set(Entry(key: key, value: text.map { Data($0.utf8) })) }

  /// Sets a key to any bytes.
  public mutating func set(_ key: String, data: Data) { set(Entry(key: key, value: data)) }

  /// Removes a key.
  public mutating func remove(_ key: String) { entries.removeAll { $0.key.equalsIgnoringCase(key) } }

  /// The wire format, or an error that names the entry which breaks the rules.
  func encoded() throws -> Data {
    var data = Data()
    for entry in entries {
      let name = entry.key.prefix(40).debugDescription
      guard !entry.key.isEmpty, entry.key.utf8.allSatisfy({ (0x20...0x7E).contains($0) && $0 != UInt8(ascii: "=") })
      else { throw BonjourError(.invalidInput, "The TXT key \(name) must be printable ASCII, not empty, with no =.") }
      let bytes = entry.bytes
      guard let length = UInt8(exactly: bytes.count) else {
        throw BonjourError(.invalidInput, "The TXT entry \(name) is \(bytes.count) bytes, over the limit of 255.")
      }
      data += [length] + bytes
    }
    guard data.count <= Self.maxBytes else {
      throw BonjourError(.invalidInput, "The TXT record is \(data.count) bytes, over the limit of \(Self.maxBytes).")
    }
    // A record with no strings at all is not legal DNS.
    return data.isEmpty ? Data([0]) : data
  }

  private mutating func set(_ entry: Entry) {
    guard let index = entries.firstIndex(where: { $0.key.equalsIgnoringCase(entry.key) }) else {
      return entries.append(entry)
    }
    entries[index] = entry
  }
}

extension TXTRecord: ExpressibleByDictionaryLiteral {
  /// Makes a record from keys and text; nil is a key that stands alone.
  public init(dictionaryLiteral elements: (String, String?)...) {
    for (key, text) in elements { set(key, text) }
  }
}

extension String {
  /// The bytes that DNS compares: ASCII letters have one case, and everything else is exact.
  var foldedBytes: [UInt8] { utf8.map(\.lowercased) }
}
