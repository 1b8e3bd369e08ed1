#if os(Linux)
internal import CCurl

/// A request's headers in libcurl's form. A handle keeps them, since its next request often has the same.
final class HeaderLines {
  let headers: HTTPHeaders
  let hasBody: Bool
  private(set) var list: UnsafeMutablePointer<curl_slist>?

  init(_ headers: HTTPHeaders, hasBody: Bool) {
    self.headers = headers
    self.hasBody = hasBody
    // To libcurl, "Name;" is a header with an empty value, and "Name:" removes one of its own.
    var line: [UInt8] = []
    headers.visit { name, value in
      line.removeAll(keepingCapacity: true)
      line += name
      line += value.trimmed.isEmpty ? [UInt8(ascii: ";")] : [UInt8(ascii: ":"), UInt8(ascii: " ")]
      if !value.trimmed.isEmpty { line += value }
      line.append(0)
      line.withUnsafeBufferPointer { $0.withMemoryRebound(to: CChar.self) { add($0.baseAddress) } }
    }

    if !headers.contains("User-Agent") { add("User-Agent: " + TideoverVersion.userAgent) }
    if !headers.contains("Accept-Encoding") { add("Accept-Encoding: gzip, deflate") }
    if hasBody, !headers.contains("Content-Type") { add("Content-Type:") }
    if hasBody, !headers.contains("Expect") { add("Expect:") }
  }

  deinit { curl_slist_free_all(list) }

  private func add(_ line: UnsafePointer<CChar>?) { list = curl_slist_append(list, line) ?? list }
}
#endif
