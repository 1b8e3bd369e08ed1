import Foundation
import Tideover
import TideoverSupport

/// The content of a notification.
public struct PushPayload: Sendable {
  /// Text to show, as it stands or as a key in the app's own strings.
  public struct Text: Sendable, ExpressibleByStringInterpolation {
    fileprivate var value: String
    fileprivate var arguments: [String]?

    /// Text that is shown as it stands.
    public init(_ text: String) { value = text }

    /// Text that is shown as it stands.
    public init(stringLiteral text: String) { value = text }

    /// A key in the app's `Localizable.strings`, with the values for its placeholders.
    public static func localized(_ key: String, arguments: [String] = []) -> Text {
      var text = Text(key)
      text.arguments = arguments
      return text
    }
  }

  /// A sound to play.
  public struct Sound: Sendable {
    fileprivate let name: String
    fileprivate var criticalVolume: Double?

    /// The system's sound.
    public static let `default`: Sound = named("default")

    /// A file in the app's bundle.
    public static func named(_ name: String) -> Sound { Sound(name: name) }

    /// A sound that plays even when the device is muted, at a volume from 0 to 1. The app needs Apple's entitlement.
    public static func critical(_ name: String = "default", volume: Double = 1) -> Sound {
      Sound(name: name, criticalVolume: volume)
    }
  }

  /// The alert's title.
  public var title: Text?
  /// The alert's subtitle.
  public var subtitle: Text?
  /// The alert's body.
  public var body: Text?
  /// The number on the app's icon; 0 removes it.
  public var badge: Int?
  /// The sound.
  public var sound: Sound?
  /// The category, which picks the alert's actions.
  public var category: String?
  /// Notifications with the same thread are grouped.
  public var threadID: String?
  /// Whether to wake the app in the background.
  public var wakesApp: Bool = false
  /// Whether the app's service extension may change it before it is shown.
  public var isMutable: Bool = false
  /// The app's own values, which go beside `aps`.
  public var data: [String: any Encodable & Sendable] = [:]

  /// Makes an alert, or with no text an empty payload.
  public init(title: Text? = nil, body: Text? = nil) {
    self.title = title
    self.body = body
  }

  /// A payload that shows nothing, and wakes the app.
  public static func background(data: [String: any Encodable & Sendable] = [:]) -> PushPayload {
    var payload = PushPayload()
    payload.wakesApp = true
    payload.data = data
    return payload
  }

  func encoded() throws -> Data {
    guard data["aps"] == nil else { throw CommandFailure.invalidPush("The custom key \"aps\" is Apple's.") }
    guard badge ?? 0 >= 0 else { throw CommandFailure.invalidPush("The badge is negative.") }
    guard (0...1).contains(sound?.criticalVolume ?? 0) else {
      throw CommandFailure.invalidPush("The sound's volume is not between 0 and 1.")
    }
    var alert = Members()
    for (text, name, prefix) in [(title, "title", "title-"), (subtitle, "subtitle", "subtitle-"), (body, "body", "")] {
      alert[text?.arguments == nil ? name : prefix + "loc-key"] = text?.value
      if text?.arguments?.isEmpty == false { alert[prefix + "loc-args"] = text?.arguments }
    }
    var aps = Members()
    if !alert.values.isEmpty { aps["alert"] = alert }
    aps["badge"] = badge
    aps["sound"] = sound?.name
    if let sound, let volume = sound.criticalVolume {
      aps["sound"] = Members(values: ["critical": 1, "name": sound.name, "volume": volume])
    }
    aps["category"] = category
    aps["thread-id"] = threadID
    if wakesApp { aps["content-available"] = 1 }
    if isMutable { aps["mutable-content"] = 1 }
    var whole = Members(values: data)
    whole["aps"] = aps

    do { return try JSONEncoder.sorted().encode(whole) } catch {
      throw CommandFailure(.invalidRequest, wrapping: error)
    }
  }
}

/// A JSON object whose values are of any encodable types.
private struct Members: Encodable {
  private struct Key: CodingKey {
    let stringValue: String
    var intValue: Int? { nil }

    init(stringValue: String) { self.stringValue = stringValue }
    init?(intValue: Int) { nil }
  }

  var values: [String: any Encodable] = [:]

  subscript(name: String) -> (any Encodable)? {
    get { values[name] }
    set { values[name] = newValue }
  }

  func encode(to encoder: any Encoder) throws {
    var container = encoder.container(keyedBy: Key.self)
    for (name, value) in values { try container.encode(value, forKey: Key(stringValue: name)) }
  }
}
