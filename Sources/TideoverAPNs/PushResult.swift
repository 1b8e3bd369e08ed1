import Foundation
import Tideover
import TideoverSupport

/// What became of one push to one device.
public struct PushResult: Sendable {
  /// What to do about a push that was not accepted.
  public struct Advice: Sendable, Hashable, CustomStringConvertible {
    /// The advice's name.
    public let description: String

    /// Send it again later; Apple asks for 15 minutes after a 5xx. See ``PushResult/isInDoubt`` first.
    public static let retryLater: Advice = Advice(description: "retryLater")
    /// Stop using this token, unless the device registered it after ``PushResult/timestamp``.
    public static let dropDevice: Advice = Advice(description: "dropDevice")
    /// The key, certificate, topic, environment or request is wrong, and the same push would fail again.
    public static let fixSetUp: Advice = Advice(description: "fixSetUp")
  }

  /// The device.
  public let device: DeviceToken
  /// What to do, or nil if APNs accepted the push.
  public private(set) var advice: Advice?
  /// The status of APNs's reply, if there was one.
  public private(set) var status: Int?
  /// APNs's reason, such as `Unregistered`.
  public private(set) var reason: String?
  /// When APNs learnt that the token was no longer valid.
  public private(set) var timestamp: Date?
  /// The notification's `apns-id`.
  public private(set) var id: String?
  /// Why there was no reply.
  public private(set) var failure: CommandFailure?

  /// Whether APNs accepted the push.
  public var isAccepted: Bool { advice == nil }

  /// Whether it may have been accepted all the same, so that sending it again could show it twice.
  public var isInDoubt: Bool { failure?.isWriteInDoubt ?? (!isAccepted && status ?? 0 >= 500) }

  init(device: DeviceToken, response: HTTPResponse) {
    self.device = device
    status = response.status
    id = response.headers["apns-id"]
    guard response.status != 200 else { return }
    let json = JSONValue(response.body)
    reason = json?["reason"]?.text
    timestamp = json?["timestamp"]?.text.flatMap(Double.init).flatMap {
      (0..<1e15).contains($0) ? Date(timeIntervalSince1970: $0 / 1000) : nil
    }
    advice = reason.flatMap { Self.adviceByReason[$0] } ?? Self.advice(for: response.status)
  }

  init(device: DeviceToken, error: any Error) {
    self.device = device
    let failure = error as? CommandFailure ?? CommandFailure(.cancelled, message: "It was cancelled, and not sent.")
    self.failure = failure
    advice = [.tls, .invalidRequest, .storage, .middleware].contains(failure.kind) ? .fixSetUp : .retryLater
  }

  private static func advice(for status: Int) -> Advice {
    status == 410 ? .dropDevice : status == 408 || status == 429 || status >= 500 ? .retryLater : .fixSetUp
  }

  /// The reasons in Apple's "Handling notification responses from APNs".
  private static let adviceByReason: [String: Advice] = {
    let reasons: [Advice: [String]] = [
      .dropDevice: ["BadDeviceToken", "ExpiredToken", "Unregistered"],
      .retryLater: [
        "IdleTimeout", "TooManyProviderTokenUpdates", "TooManyRequests", "InternalServerError", "ServiceUnavailable",
        "Shutdown",
      ],
      // A wrong topic would make every device look dead. A token that has expired even when new means a wrong clock.
      .fixSetUp: [
        "DeviceTokenNotForTopic", "ExpiredProviderToken", "BadCollapseId", "BadExpirationDate", "BadMessageId",
        "BadPriority", "BadTopic", "DuplicateHeaders", "InvalidPushType", "MissingDeviceToken", "MissingTopic",
        "PayloadEmpty", "TopicDisallowed", "BadCertificate", "BadCertificateEnvironment", "Forbidden",
        "InvalidProviderToken", "MissingProviderToken", "UnrelatedKeyIdInToken", "BadEnvironmentKeyIdInToken",
        "BadPath", "MethodNotAllowed", "PayloadTooLarge",
      ],
    ]
    return Dictionary(uniqueKeysWithValues: reasons.flatMap { advice, names in names.map { ($0, advice) } })
  }()
}
