import Foundation
import Tideover
import TideoverSupport

/// A notification's payload, as it reached the app. A member of the wrong type counts as missing.
public struct ReceivedPush: Sendable {
  /// Text as it was sent, or a key in the app's own strings.
  public struct Text: Sendable, Hashable {
    /// The text, or the key.
    public let value: String
    /// The values for the key's placeholders, or nil if this is plain text.
    public let arguments: [String]?
  }

  /// The alert's title.
  public let title: Text?
  /// The alert's subtitle.
  public let subtitle: Text?
  /// The alert's body.
  public let body: Text?
  /// The number for the app's icon.
  public let badge: Int?
  /// The sound's name.
  public let sound: String?
  /// The category.
  public let category: String?
  /// The thread that it is grouped in.
  public let threadID: String?
  /// Whether it asks the app to fetch new content.
  public let wakesApp: Bool

  private static let maxDepth: Int = 32

  private let members: [String: JSONValue]

  /// Reads the `userInfo` that the system hands over. Values that JSON cannot hold are left out.
  public init(userInfo: [AnyHashable: Any]) {
    let json = Self.fitForJSON(userInfo, depth: 0).flatMap { try? JSONSerialization.data(withJSONObject: $0) }
    self.init(members: json.flatMap { JSONValue($0)?.members } ?? [:])
  }

  /// Reads the push that launched the app, if one did.
  public init?<Key: RawRepresentable<String>>(launchOptions: [Key: Any]?) {
    let value = launchOptions?.first { $0.key.rawValue == "UIApplicationLaunchOptionsRemoteNotificationKey" }?.value
    guard let userInfo = value as? [AnyHashable: Any] else { return nil }
    self.init(userInfo: userInfo)
  }

  /// Reads a payload's JSON, or returns nil if it is not an object.
  public init?(json: Data) {
    guard let members = JSONValue(json)?.members else { return nil }
    self.init(members: members)
  }

  /// The custom value under `key`, or nil if there is none. It throws a `CommandFailure` if that is of another type.
  public func value<Value: Decodable>(
    _ key: String, as type: Value.Type = Value.self, decoder: JSONDecoder = JSONDecoder()
  ) throws -> Value? {
    guard let member = members[key], member != .null else { return nil }
    do { return try decoder.decode(type, from: JSONEncoder().encode(member)) } catch {
      throw CommandFailure(.payload, message: "The push's \(key.debugDescription) is not a \(type).", underlying: error)
    }
  }

  private init(members: [String: JSONValue]) {
    func string(_ value: JSONValue?) -> String? { if case .string(let text) = value { text } else { nil } }
    let aps = members["aps"]
    func text(_ name: String, prefix: String) -> Text? {
      let alert = aps?["alert"]
      guard let key = string(alert?[prefix + "loc-key"]) else {
        return string(alert?[name] ?? (name == "body" ? alert : nil)).map { Text(value: $0, arguments: nil) }
      }
      return Text(value: key, arguments: alert?[prefix + "loc-args"]?.texts ?? [])
    }
    self.members = members
    title = text("title", prefix: "title-")
    subtitle = text("subtitle", prefix: "subtitle-")
    body = text("body", prefix: "")
    badge = aps?["badge"]?.text.flatMap(Int.init)
    sound = string(aps?["sound"]?["name"] ?? aps?["sound"])
    category = string(aps?["category"])
    threadID = string(aps?["thread-id"])
    wakesApp = aps?["content-available"]?.text == "1" || aps?["content-available"] == .bool(true)
  }

  /// On Apple platforms, serialising anything else raises an exception that Swift cannot catch.
  private static func fitForJSON(_ value: Any, depth: Int) -> Any? {
    guard depth < maxDepth else { return nil }
    if let object = value as? [AnyHashable: Any] {
      var members: [String: Any] = [:]
      for (key, value) in object {
        if let name = key as? String { members[name] = fitForJSON(value, depth: depth + 1) }
      }
      return members
    }
    if let items = value as? [Any] { return items.map { fitForJSON($0, depth: depth + 1) ?? NSNull() } }
    return JSONSerialization.isValidJSONObject([value]) ? value : nil
  }
}
