import Foundation
import TideoverSupport

/// How a queue's commands turn values into bodies and back.
public struct Coder: Sendable {
  /// The encoder for JSON bodies.
  public var encoder: JSONEncoder = JSONEncoder()
  /// The decoder for JSON replies.
  public var decoder: JSONDecoder = JSONDecoder()
  /// The shape that wraps every result, if the API has one.
  public var envelope: Envelope?
  /// The type of the API's error bodies. A failure then has it, decoded, in ``CommandFailure/errorBody``.
  ///
  /// If the type is a `LocalizedError`, its description becomes the failure's message.
  public var errorBody: (any (Decodable & Sendable).Type)?
  /// The deepest nesting to accept in a reply. Foundation itself stops at 512.
  public var maxJSONDepth: Int = 256

  /// Makes a coder for plain JSON.
  public init() {}

  /// Encodes a value as a JSON body.
  public func encode(_ value: some Encodable) throws -> HTTPBody { try .json(value, encoder: encoder) }

  /// Decodes a reply: the bytes for `Data`, the text for `String`, and otherwise JSON, taken from the envelope if
  /// there is one. An empty body gives nil for an optional type.
  public func decode<Value: Decodable>(_ type: Value.Type, from response: HTTPResponse) throws -> Value {
    if type == Data.self, let data = response.body as? Value { return data }
    let optional = type as? any OptionalValue.Type
    if let optional, response.isBlank, let none = optional.empty as? Value { return none }
    let plain = optional?.wrappedType ?? type
    if plain == Data.self, let data = response.body as? Value { return data }
    if plain == String.self, envelope == nil {
      guard let text = response.text, let value = text as? Value else { throw PayloadError("The body is not text.") }
      return value
    }
    return try decodeJSON(type, from: response, at: envelope?.dataPath ?? [])
  }

  /// Throws if an envelope is expected and the reply has some other body, such as a captive portal's page.
  public func checkEnvelope(of response: HTTPResponse) throws {
    guard let envelope, !response.isBlank else { return }
    _ = try envelope.error(in: json(in: response))
  }

  /// Decodes the body as JSON, whatever the envelope.
  func decodeJSON<Value: Decodable>(_ type: Value.Type, from response: HTTPResponse, at path: [String] = []) throws
    -> Value
  {
    try Nested<Value>.decode(json(in: response), at: path, with: decoder)
  }

  /// A copy that writes an object's keys in order. A subclass of the encoder cannot be copied, and is left as it is.
  var sortingKeys: Coder {
    guard type(of: encoder) == JSONEncoder.self else { return self }
    var copy = self
    copy.encoder = encoder.copy()
    copy.encoder.outputFormatting.insert(.sortedKeys)
    return copy
  }

  /// The checks on a reply that the app will never see.
  func ignoreBody(of response: HTTPResponse) throws {
    try response.checkIsReceipt()
    try checkEnvelope(of: response)
  }

  func applicationError(in response: HTTPResponse) -> ApplicationError? {
    try? envelope?.error(in: json(in: response))
  }

  private func json(in response: HTTPResponse) throws -> Data {
    let json = response.utf8Body
    guard let first = json.first(where: { !$0.isOne(of: " \t\r\n") }) else {
      throw PayloadError("Expected JSON, but the body is empty.")
    }
    guard first != UInt8(ascii: "<") else { throw PayloadError("Expected JSON, but the body is HTML or XML.") }
    guard !json.isJSONNested(deeperThan: maxJSONDepth) else {
      throw PayloadError("The JSON is nested deeper than the limit of \(maxJSONDepth).")
    }
    return json
  }
}

extension JSONEncoder {
  /// A plain encoder with the same settings, which can be changed while other threads use this one.
  func copy() -> JSONEncoder {
    let copy = JSONEncoder()
    copy.outputFormatting = outputFormatting
    copy.dateEncodingStrategy = dateEncodingStrategy
    copy.dataEncodingStrategy = dataEncodingStrategy
    copy.nonConformingFloatEncodingStrategy = nonConformingFloatEncodingStrategy
    copy.keyEncodingStrategy = keyEncodingStrategy
    copy.userInfo = userInfo
    return copy
  }
}
