import Foundation
import TideoverSupport

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

/// One cookie, read by Foundation and matched by RFC 6265.
struct Cookie: Codable, Equatable, Sendable {
  let name: String
  let value: String
  /// With a dot in front if it also covers subdomains.
  let domain: String
  private(set) var path: String
  private let isSecure: Bool
  /// In seconds since 1970. It is nil if the cookie states no end.
  private var expiresAt: Double?

  private enum CodingKeys: String, CodingKey {
    case name, value, domain, path
    case isSecure = "secure"
    case expiresAt = "expires_at"
  }

  /// The cookies in one `Set-Cookie` value that `url` may set. URLSession joins several into one.
  static func all(in line: String, from url: AbsoluteURL, at now: Date) -> [Cookie] {
    guard line.utf8.count <= 8192, !line.utf8.contains(where: \.isControl), let source = URL(string: url.withoutQuery)
    else { return [] }
    // Linux's Foundation traps on a date that holds a combining mark.
    let attributes = line.utf8.split(separator: UInt8(ascii: ";")).map { part in
      let isDate = part.drop(while: \.isBlank).lazy.map(\.lowercased).starts(with: "expires".utf8)
      return String(decoding: part.filter { !isDate || $0 < 0x80 }, as: UTF8.self)
    }
    let line = attributes.joined(separator: ";")
    var cookies = HTTPCookie.cookies(withResponseHeaderFields: ["Set-Cookie": line], for: source).map(Cookie.init(_:))
    if cookies.count == 1 { cookies[0].correct(by: line, from: url, at: now) }
    return cookies.filter { $0.belongs(to: url.origin) }
  }

  private init(_ parsed: HTTPCookie) {
    name = parsed.name
    value = parsed.value
    domain = parsed.domain.lowercased()
    path = parsed.path
    isSecure = parsed.isSecure
    expiresAt = parsed.expiresDate?.timeIntervalSince1970
  }

  func isSent(to url: AbsoluteURL, at now: Date) -> Bool {
    let target = url.target.cutAtQuery.path
    let isOnPath = target == path || target.hasPrefix(path.hasSuffix("/") ? path : path + "/")
    return isOnPath && belongs(to: url.origin) && isLive(at: now)
  }

  func isLive(at now: Date) -> Bool { expiresAt ?? .infinity > now.timeIntervalSince1970 }

  /// Linux's Foundation ignores `Max-Age`, and takes a missing path for the root.
  private mutating func correct(by line: String, from url: AbsoluteURL, at now: Date) {
    let attributes = HeaderList.items(in: String(line.drop { $0 != ";" }), separator: ";")
    if let seconds = attributes.last(where: { $0.name == "max-age" })?.value.flatMap({ Int64($0) }) {
      expiresAt = seconds > 0 ? now.timeIntervalSince1970 + Double(seconds) : 0
    }
    guard attributes.last(where: { $0.name == "path" })?.value?.hasPrefix("/") != true else { return }
    let target = url.target.cutAtQuery.path
    let folder = target[..<(target.lastIndex(of: "/") ?? target.startIndex)]
    path = folder.isEmpty ? "/" : String(folder)
  }

  /// A top-level domain covers nothing.
  private func belongs(to origin: Origin) -> Bool {
    guard origin.isSecure || !isSecure else { return false }
    guard domain.hasPrefix(".") else { return origin.host == domain || origin.host == "[\(domain)]" }
    let isName = origin.host.utf8.last?.isLetter == true
    return "." + origin.host == domain || (isName && origin.host.hasSuffix(domain) && domain.dropFirst().contains("."))
  }
}
