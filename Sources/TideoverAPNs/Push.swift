import Foundation
import Tideover
import TideoverSupport

/// A notification, and how APNs should deliver it.
public struct Push: Sendable {
  /// The value of `apns-push-type`.
  public struct Kind: RawRepresentable, Sendable, Hashable {
    /// The header's value.
    public let rawValue: String

    /// Names any type, such as `liveactivity`.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// An alert, a badge or a sound.
    public static let alert: Kind = Kind(rawValue: "alert")
    /// Wakes the app, and shows nothing.
    public static let background: Kind = Kind(rawValue: "background")
    /// An incoming call.
    public static let voip: Kind = Kind(rawValue: "voip")
  }

  /// The value of `apns-priority`.
  public struct Priority: Sendable, Hashable {
    fileprivate let number: Int

    /// At once.
    public static let immediate: Priority = Priority(number: 10)
    /// When it suits the device's battery.
    public static let powerSaving: Priority = Priority(number: 5)
    /// Without waking the device.
    public static let lowest: Priority = Priority(number: 1)
  }

  /// The app's bundle identifier, with any suffix that the kind needs.
  public var topic: String
  /// The push type. It starts as `background` for a payload that only wakes the app, and otherwise as `alert`.
  public var kind: Kind
  /// The priority; nil is `powerSaving` for a background push, and otherwise Apple's default.
  public var priority: Priority?
  /// Until when APNs keeps trying. `Date.distantPast` means one try; nil leaves it to APNs.
  public var expiry: Date?
  /// Notifications with the same value, of at most 64 bytes, replace one another.
  public var collapseID: String?
  /// The notification's identifier; nil lets APNs make one.
  public var id: UUID?

  private let body: Data

  /// Makes a push from a typed payload. It throws a `CommandFailure` if that cannot be encoded.
  public init(_ payload: PushPayload, topic: String) throws { try self.init(json: payload.encoded(), topic: topic) }

  /// Makes a push from JSON, which is sent as it is. It throws a `CommandFailure` unless that is an object.
  public init(json: Data, topic: String) throws {
    guard !json.contains(0), json.byteOrderMark == nil, let members = JSONValue(json)?.members else {
      throw CommandFailure.invalidPush("The payload is not a JSON object in UTF-8.")
    }
    guard members["aps"].map({ $0.members != nil }) ?? true else {
      throw CommandFailure.invalidPush("The payload's \"aps\" is not an object.")
    }
    let aps = members["aps"]?.members ?? [:]
    let isSilent = aps["content-available"] == .number(1) && ["alert", "badge", "sound"].allSatisfy { aps[$0] == nil }
    body = json
    self.topic = topic
    kind = isSilent ? .background : .alert
  }

  /// Throws a `CommandFailure` that names what APNs would refuse. Sending checks the same.
  public func check() throws { _ = try request() }

  /// The request, with no path yet.
  func request() throws -> HTTPRequest {
    let limit = kind == .voip ? 5120 : 4096
    guard body.count <= limit else {
      throw CommandFailure.invalidPush("The payload is \(body.count) bytes, over the limit of \(limit).")
    }
    for (name, value) in [("topic", topic), ("push type", kind.rawValue)]
    where value.isEmpty || !value.utf8.allSatisfy({ $0.isLetter || $0.isDigit || $0.isOne(of: ".-_") }) {
      throw CommandFailure.invalidPush("The \(name) \(value.prefix(80).debugDescription) is not valid.")
    }
    guard kind != .background || priority != .immediate else {
      throw CommandFailure.invalidPush("A background push cannot have priority 10.")
    }
    if let collapseID, !(1...64).contains(collapseID.utf8.count) || collapseID.utf8.contains(where: \.isControl) {
      throw CommandFailure.invalidPush("The collapse id must be 1 to 64 bytes, with no control characters.")
    }
    var headers: HTTPHeaders = ["apns-topic": topic, "apns-push-type": kind.rawValue]
    headers["apns-priority"] = (priority ?? (kind == .background ? .powerSaving : nil)).map { "\($0.number)" }
    headers["apns-expiration"] = expiry.map(\.timeIntervalSince1970).map { "\($0 > 0 ? Int32(min($0, 2e9)) : 0)" }
    headers["apns-collapse-id"] = collapseID
    headers["apns-id"] = id?.uuidString.lowercased()
    return HTTPRequest(.post, "", headers: headers, body: .data(body, contentType: nil))
  }
}
