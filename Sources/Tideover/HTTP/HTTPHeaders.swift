/// Header fields in order, looked up without regard to case.
public struct HTTPHeaders: Sendable, Hashable {
  /// One header line.
  public struct Field: Sendable, Hashable {
    /// The name, in the case it was given.
    public var name: String
    /// The value.
    public var value: String
  }

  /// Every field, in order.
  public private(set) var fields: [Field] = []

  /// Makes an empty set of headers.
  public init() {}

  /// The values under `name` joined with commas; setting replaces them all.
  public subscript(name: String) -> String? {
    get {
      var joined: String?
      for field in fields where field.name.equalsIgnoringCase(name) {
        joined = joined.map { $0 + ", " + field.value } ?? field.value
      }
      return joined
    }
    set {
      removeAll { $0.equalsIgnoringCase(name) }
      if let newValue { add(name, newValue) }
    }
  }

  /// The separate values under `name`, for fields such as `Set-Cookie` that cannot be joined.
  public func values(for name: String) -> [String] {
    fields.filter { $0.name.equalsIgnoringCase(name) }.map(\.value)
  }

  /// Adds a field, keeping any others of the same name.
  public mutating func add(_ name: String, _ value: String) { fields.append(Field(name: name, value: value)) }

  package func contains(_ name: String) -> Bool { fields.contains { $0.name.equalsIgnoringCase(name) } }

  mutating func reserveCapacity(_ count: Int) { fields.reserveCapacity(count) }

  package mutating func removeAll(named isRemoved: (String) -> Bool) { fields.removeAll { isRemoved($0.name) } }

  /// Adds the fields of `defaults` whose names are not here yet.
  mutating func addMissing(from defaults: HTTPHeaders) {
    guard !fields.isEmpty else {
      self = defaults
      return
    }
    fields += defaults.fields.filter { !contains($0.name) }
  }

  /// Whether a request header is known to carry no secret, so that it may be logged or sent to another origin.
  static func isHarmless(_ name: String) -> Bool { harmlessNames.contains { $0.equalsIgnoringCase(name) } }

  private static let harmlessNames: [String] = [
    "Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Content-Encoding", "Content-Language",
    "Content-Length", "Content-Type", "If-Range", "Range", "User-Agent",
  ]
}

/// The stored form: one `name:value` line for each field.
extension HTTPHeaders {
  package init(lines: String) {
    for line in lines.utf8.split(separator: 0x0A) {
      let name = line.prefix { $0 != UInt8(ascii: ":") }
      add(String(decoding: name, as: UTF8.self), String(decoding: line.dropFirst(name.count + 1), as: UTF8.self))
    }
  }

  package var lines: String { fields.map { $0.name + ":" + $0.value }.joined(separator: "\n") }
}

extension HTTPHeaders: ExpressibleByDictionaryLiteral {
  /// Makes headers from names and values, in order.
  public init(dictionaryLiteral elements: (String, String)...) {
    fields = elements.map { Field(name: $0.0, value: $0.1) }
  }
}

extension HTTPHeaders: CustomStringConvertible, CustomReflectable {
  /// The fields, with every value that could be a secret hidden.
  public var description: String {
    fields.map { "\($0.name): \(Self.isHarmless($0.name) ? $0.value : "<hidden>")" }.joined(separator: ", ")
  }

  /// An empty mirror, so that `dump` shows no secret.
  public var customMirror: Mirror { Mirror(self, children: []) }
}
