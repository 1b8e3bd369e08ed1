import Foundation
import Tideover
import TideoverOutbox

/// A command from a commands file, as an outbox keeps it. Its coded form is part of the store's format.
struct StoredCall: DurableCommand, Equatable {
  static let kind: String = "tide.call"

  private let method: String
  private let url: String
  private let headers: [[String]]
  private let body: String?
  private let expectsJSON: Bool
  private let isKeyed: Bool

  init(_ call: Call, _ arguments: Arguments) throws {
    let request = call.request
    if let name = ["Authorization", "Proxy-Authorization", "Cookie"].first(where: { request.headers[$0] != nil }) {
      throw UsageError("the outbox stores no credentials, so \(name) is not allowed; run it with --credentials")
    }
    method = request.method.rawValue
    url = request.url
    headers = request.headers.fields.map { [$0.name, $0.value] }
    body = request.body?.data.map { String(decoding: $0, as: UTF8.self) }
    expectsJSON = call.expectsJSON
    isKeyed = arguments.has(.keyed)
  }

  var request: HTTPRequest {
    var request = HTTPRequest(
      HTTPMethod(rawValue: method), url, body: body.map { .data(Data($0.utf8), contentType: nil) })
    for pair in headers where pair.count == 2 { request.headers.add(pair[0], pair[1]) }
    return request
  }

  var options: CommandOptions {
    var options = CommandOptions()
    if isKeyed { options.idempotency = Idempotency() }
    return options
  }

  func makeRequest(using coder: Coder) -> HTTPRequest { request }

  func decode(_ response: HTTPResponse, using coder: Coder) throws {
    try response.check(isJSON: expectsJSON, using: coder)
  }
}
