import Foundation
import Tideover

/// A request from the command line or a commands file. Its output is the whole reply.
struct Call: Command {
  var request: HTTPRequest
  var expectsJSON: Bool = false
  var options: CommandOptions = CommandOptions()

  func makeRequest(using coder: Coder) -> HTTPRequest { request }

  func decode(_ response: HTTPResponse, using coder: Coder) throws -> HTTPResponse {
    try response.check(isJSON: expectsJSON, using: coder)
    return response
  }
}

extension HTTPResponse {
  /// Checks the envelope, if one is expected, and with `isJSON` that the body is JSON or blank.
  func check(isJSON: Bool, using coder: Coder) throws {
    try coder.checkEnvelope(of: self)
    guard isJSON else { return }
    guard let text else { throw JSONScanner.Problem(description: "Expected JSON, but the body is not text.") }
    var scanner = JSONScanner(text, maxDepth: coder.maxJSONDepth)
    guard !scanner.skipToValue() else { return }
    do { try scanner.checkWhole() } catch {
      throw JSONScanner.Problem(description: "Expected JSON, but found \(error).")
    }
  }
}
