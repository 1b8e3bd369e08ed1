import Foundation
import Tideover
import TideoverSupport

/// A reply in the cache, and what RFC 9111 and RFC 5861 allow to be done with it. Nothing here does I/O.
struct StoredReply: Sendable {
  var response: HTTPResponse { didSet { control = CacheControl(response.headers) } }
  var requested: Date
  var received: Date
  /// A write may have changed it.
  var isInvalid: Bool = false
  /// It came by a redirect, which may have changed even while the reply itself is fresh.
  var wasRedirected: Bool = false
  private var control: CacheControl

  /// Returns nil if it must not be stored (section 3).
  init?(_ response: HTTPResponse, to request: HTTPRequest, requested: Date, received: Date) {
    self.init(stored: response, requested: requested, received: received)
    let isExplicit =
      control.has("max-age") || control.has("private") || control.has("public") || response.headers.contains("Expires")
    guard !control.has("no-store"), !varyNames.contains("*"), response.status != 206, response.status != 304,
      isExplicit || Self.cacheableByDefault.contains(response.status)
    else { return nil }
    wasRedirected = response.finalURL != request.url
    // The body is stored decoded, and a cookie must not be set a second time.
    let dropped = ["connection", "keep-alive", "transfer-encoding", "content-encoding", "content-length", "set-cookie"]
    self.response.headers.removeAll { dropped.contains($0.lowercased()) }
    self.response.notes[Freshness.self] = nil
  }

  init(stored response: HTTPResponse, requested: Date, received: Date) {
    self.response = response
    control = CacheControl(response.headers)
    self.requested = requested
    self.received = received
  }

  var varyNames: [String] { HeaderList.items(in: response.headers["Vary"] ?? "").map(\.name).sorted() }

  /// Section 4.2.3.
  func age(at now: Date) -> Double {
    let stated = response.headers.values(for: "Age").first.flatMap(CacheControl.seconds) ?? 0
    let initial = max(received.timeIntervalSince(date), stated + max(received.timeIntervalSince(requested), 0))
    return initial + max(now.timeIntervalSince(received), 0)
  }

  /// How far past its freshness it is; negative while it is fresh.
  func staleness(at now: Date) -> Double {
    let age = age(at: now)
    // A clock that has been set back gives no way to tell.
    return isInvalid || wasRedirected || now < received - 1 ? age : age - lifetime
  }

  /// Whether it may be served with no word from the server, given the request's own directives.
  func isUsable(for request: CacheControl, at now: Date) -> Bool {
    guard !request.has("no-cache"), age(at: now) <= request.seconds("max-age") ?? .infinity else { return false }
    let staleness = staleness(at: now) + (request.seconds("min-fresh") ?? 0)
    return staleness < 0 || (mayBeServedStale && staleness <= request.seconds("max-stale", invalid: .infinity) ?? -1)
  }

  /// Section 4.2.4.
  var mayBeServedStale: Bool { !isInvalid && !control.has("must-revalidate") && !control.has("no-cache") }

  /// Whether it is within the window that `stale-if-error` or `stale-while-revalidate` grants.
  func isWithin(_ directive: String, of request: CacheControl? = nil, at now: Date) -> Bool {
    guard mayBeServedStale, let window = request?.seconds(directive) ?? control.seconds(directive) else { return false }
    return staleness(at: now) < window
  }

  func served(at now: Date) -> HTTPResponse {
    var served = response
    served.headers["Age"] = "\(Int64(min(age(at: now), 2_147_483_648)))"
    served.notes[Freshness.self] = freshness(at: now)
    return served
  }

  func freshness(at now: Date) -> Freshness {
    Freshness(
      age: Duration(clampingSeconds: age(at: now)), timeLeft: Duration(clampingSeconds: max(-staleness(at: now), 0)),
      isInvalid: isInvalid || now < received - 1)
  }

  /// Returns nil if it has no validator.
  func conditional(_ request: HTTPRequest) -> HTTPRequest? {
    var request = request
    request.headers["If-None-Match"] = response.headers["ETag"]
    request.headers["If-Modified-Since"] = response.headers["Last-Modified"]
    let hasValidator = response.headers.contains("ETag") || response.headers.contains("Last-Modified")
    return hasValidator ? try? request.resolved(against: nil) : nil
  }

  /// The reply with a 304's headers (section 4.3.4), or nil if that 304 is about something else.
  func confirmed(by notModified: HTTPResponse) -> HTTPResponse? {
    func opaque(_ tag: String?) -> Substring? { tag.map { $0.hasPrefix("W/") ? $0.dropFirst(2) : $0[...] } }
    let own = opaque(response.headers["ETag"])
    guard opaque(notModified.headers["ETag"]) ?? own == own ?? opaque(notModified.headers["ETag"]),
      notModified.finalURL == response.finalURL
    else { return nil }
    var updated = response
    var news = notModified.headers
    news.removeAll { $0.lowercased().hasPrefix("content-") }
    updated.headers.removeAll { news.contains($0) || $0.lowercased() == "age" || $0.lowercased() == "date" }
    for field in news.fields { updated.headers.add(field.name, field.value) }
    return updated
  }

  private static let cacheableByDefault: Set<Int> = [200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501]

  private var date: Date { response.headers["Date"].flatMap(Date.init(httpDate:)) ?? received }

  /// Sections 4.2.1 and 4.2.2. The heuristic is a tenth of the time since the last change, up to a day.
  private var lifetime: Double {
    if control.has("no-cache") { return 0 }
    if let seconds = control.seconds("max-age") { return seconds }
    if let expires = response.headers["Expires"] {
      return max(Date(httpDate: expires)?.timeIntervalSince(date) ?? 0, 0)
    }
    let modified = response.headers["Last-Modified"].flatMap(Date.init(httpDate:)) ?? date
    return min(max(date.timeIntervalSince(modified), 0) / 10, 86_400)
  }
}
