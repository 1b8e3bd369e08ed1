import Foundation

extension HTTPResponse {
  /// The seconds that `Retry-After` asks for. A date is measured from the server's own `Date`, else from `now`.
  func retryAfter(now: @autoclosure () -> Date) -> Double? {
    guard let value = headers.values(for: "Retry-After").first?.withoutBlanks else { return nil }
    if value.utf8.allSatisfy({ $0.isDigit || $0 == UInt8(ascii: ".") }) { return Double(value).map { min($0, 1e9) } }
    guard let date = Date(httpDate: value) else { return nil }
    return max(0, date.timeIntervalSince(headers["Date"].flatMap(Date.init(httpDate:)) ?? now()))
  }
}

extension Date {
  /// Reads any of the three forms in RFC 9110, section 5.6.7.
  package init?(httpDate text: String) {
    guard text.utf8.count < 64 else { return nil }
    let text = text.split(separator: " ").joined(separator: " ")
    let date = Self.httpFormatters.withLock { $0.lazy.compactMap { $0.date(from: text) }.first }
    guard let date else { return nil }
    self = date
  }

  private static let httpFormatters: Locked<[DateFormatter]> = Locked(
    ["EEE, d MMM yyyy HH:mm:ss zzz", "EEEE, dd-MMM-yy HH:mm:ss zzz", "EEE MMM d HH:mm:ss yyyy"].map { format in
      let formatter = DateFormatter()
      formatter.locale = Locale(identifier: "en_US_POSIX")
      formatter.timeZone = TimeZone(secondsFromGMT: 0)
      formatter.dateFormat = format
      formatter.twoDigitStartDate = Date(timeIntervalSince1970: 0)
      return formatter
    })
}
