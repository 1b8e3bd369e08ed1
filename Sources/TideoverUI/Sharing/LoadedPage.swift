import Foundation
import Tideover

/// One reply that is showing. A value that has no pages is a single one of these.
struct LoadedPage: Sendable {
  /// A reply with no freshness of its own would be stale on arrival, and no screen could ever call it current.
  static let shortestFreshness: Duration = .seconds(5)

  /// Tells this reply from every other.
  let id: UUID = UUID()
  let response: HTTPResponse
  /// What each decoder makes of it.
  var outputs: [Reading.DecoderID: Result<any Sendable, CommandFailure>]
  /// When the server sent or confirmed it, on the recovery center's clock.
  var time: Duration
  /// When its HTTP freshness ends.
  var freshUntil: Duration
  /// False if it is stale whatever its age: a write overtook it, a refresh failed, or it is from an earlier launch.
  var isTrusted: Bool
  /// How often its value had been invalidated when its read began.
  var invalidations: Int = 0
  /// The rows of this page and of all before it.
  var rowsSoFar: Int = 0
  /// The request for the page after it; nil for the last.
  var next: Result<HTTPRequest, CommandFailure>?

  /// When it turns stale by age. A stated lifetime takes the place of its HTTP freshness.
  func expiry(lifetime: Duration?) -> Duration { lifetime.map { time + $0 } ?? freshUntil }
}
