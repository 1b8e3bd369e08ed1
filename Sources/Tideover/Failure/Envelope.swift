import Foundation
import TideoverSupport

/// The shape of replies that wrap their result, by default `{"error":{"code":…,"messages":…},"data":…}`.
public struct Envelope: Sendable {
  /// The keys that lead to the error object; empty if its members stand at the top level.
  public var errorPath: [String] = ["error"]
  /// The key of the code in the error object.
  public var codeKey: String = "code"
  /// The keys in the error object that may hold a message or a list of them.
  public var messageKeys: [String] = ["messages", "message"]
  /// The keys that lead to the result; empty if it is the whole reply.
  public var dataPath: [String] = ["data"]
  /// Codes that mean "no error", such as `"0"`.
  public var successCodes: Set<String> = []
  /// Codes that call for recovery instead of a failure, such as `["4011": .auth]`.
  public var routes: [String: IncidentKind] = [:]

  /// Makes the default shape.
  public init() {}

  /// The error in a reply, if there is one. Throws if the reply is not a JSON object.
  func error(in json: Data) throws -> ApplicationError? {
    let value = try Nested<JSONValue?>.decode(json, at: errorPath, with: JSONDecoder())
    switch value {
    case nil, .null, .bool(false), .array([]), .object([:]), .string(""):
      return nil
    case .object(let members):
      let code = members[codeKey].flatMap { value in [.bool(true): "true", .bool(false): "false"][value] ?? value.text }
      let messages = messageKeys.flatMap { members[$0]?.texts ?? [] }
      if let code { return successCodes.contains(code) ? nil : ApplicationError(code: code, messages: messages) }
      let isEmpty = errorPath.isEmpty || members.values.allSatisfy { $0.texts.allSatisfy(\.isEmpty) }
      return isEmpty ? nil : ApplicationError(code: nil, messages: messages.isEmpty ? value?.texts ?? [] : messages)
    case .some(let other):
      return successCodes.contains(other.text ?? "") ? nil : ApplicationError(code: other.text, messages: other.texts)
    }
  }
}
