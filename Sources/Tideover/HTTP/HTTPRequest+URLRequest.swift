import Foundation
import TideoverSupport

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

extension HTTPRequest {
  /// Copies the method, URL, headers and body; throws for a missing URL, or a body stream, which cannot be repeated.
  public init(_ request: URLRequest) throws {
    guard let url = request.url else { throw InvalidRequest("The URLRequest has no URL.") }
    guard request.httpBodyStream == nil else { throw InvalidRequest("A body stream cannot be sent more than once.") }
    self.init(
      HTTPMethod(rawValue: request.httpMethod ?? "GET"), url.absoluteString,
      body: request.httpBody.map { .data($0, contentType: nil) })
    for (name, value) in (request.allHTTPHeaderFields ?? [:]).sorted(by: <) { headers.add(name, value) }
  }
}

extension URLRequest {
  /// Copies a request, resolving a path against `baseURL` as a queue would; throws if it is not valid.
  public init(_ request: HTTPRequest, baseURL: URL? = nil) throws {
    let request = try request.resolved(against: baseURL)
    let absolute = try request.absoluteURL()
    // Foundation takes a bracket for an invalid character, and would then escape the existing escapes too.
    let target = absolute.target.replacingExactly("[", with: "%5B").replacingExactly("]", with: "%5D")
    guard let url = URL(string: absolute.origin.description + target) else {
      throw InvalidRequest("The URL is not valid.")
    }
    self.init(url: url)
    httpMethod = request.method.rawValue
    httpBody = request.body?.data
    guard request.body == nil || httpBody != nil else {
      throw InvalidRequest("A URLRequest cannot hold a file as its body.")
    }
    for field in request.headers.fields { addValue(field.value, forHTTPHeaderField: field.name) }
  }
}

extension HTTPResponse {
  /// Copies the status and the headers.
  init(head: HTTPURLResponse) {
    self.init(status: head.statusCode)
    for case (let name as String, let value as String) in head.allHeaderFields { headers.add(name, value) }
  }
}
