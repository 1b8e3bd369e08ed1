import Foundation
import TideoverSupport

/// Decodes the value at a path of keys that is known only at run time.
struct Nested<Value: Decodable>: Decodable {
  private let value: Value

  /// A missing key gives nil if `Value` is optional, and is an error otherwise.
  static func decode(_ json: Data, at path: [String], with decoder: JSONDecoder) throws -> Value {
    guard !path.isEmpty else { return try decoder.decode(Value.self, from: json) }
    return try NestedKey.$path.withValue(path) { try decoder.decode(Self.self, from: json).value }
  }

  init(from decoder: any Decoder) throws {
    var container = try decoder.container(keyedBy: NestedKey.self)
    let path = NestedKey.path
    for (depth, name) in path.enumerated() {
      let key = NestedKey(name, in: container)
      if let optional = Value.self as? any OptionalValue.Type,
        try !container.contains(key) || container.decodeNil(forKey: key),
        let none = optional.empty as? Value
      {
        value = none
        return
      }
      if depth == path.count - 1 {
        value = try container.decode(Value.self, forKey: key)
        return
      }
      container = try container.nestedContainer(keyedBy: NestedKey.self, forKey: key)
    }
    value = try Value(from: decoder)
  }
}

private struct NestedKey: CodingKey {
  /// The app's decoder is shared between threads, so its `userInfo` cannot carry this.
  @TaskLocal static var path: [String] = []

  let stringValue: String
  var intValue: Int? { nil }

  init(stringValue: String) { self.stringValue = stringValue }
  init?(intValue: Int) { nil }

  /// Finds the key even if the decoder has turned it from snake case into camel case.
  init(_ name: String, in container: KeyedDecodingContainer<NestedKey>) {
    self.init(stringValue: name)
    guard !container.contains(self), name.contains("_") else { return }
    let plain = name.filter { $0 != "_" }
    self = container.allKeys.first { $0.stringValue.equalsIgnoringCase(plain) } ?? self
  }
}

/// Lets generic code make nil for a type that turns out to be optional.
protocol OptionalValue {
  static var empty: Self { get }
  static var wrappedType: Any.Type { get }
}

extension Optional: OptionalValue {
  static var empty: Self { nil }
  static var wrappedType: Any.Type { Wrapped.self }
}
