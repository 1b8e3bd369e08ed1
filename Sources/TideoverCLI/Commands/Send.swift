import Foundation
import Tideover

extension Flag {
  static let method: Flag = Flag(
    name: "--request", short: "-X", value: "METHOD", help: "The method (GET, or POST with a body)")
  static let header: Flag = Flag(name: "--header", short: "-H", value: "'K: V'", repeats: true, help: "Add a header")
  static let data: Flag = Flag(
    name: "--data", short: "-d", value: "TEXT|@FILE", repeats: true, help: "A form body, sent byte for byte")
  static let jsonBody: Flag = Flag(name: "--json", value: "TEXT|@FILE", help: "A JSON body")
}

extension Subcommand {
  static let send: Subcommand = Subcommand(
    name: "send", operands: ["URL"], summary: "Make one request and print the body",
    flags: [.method, .header, .data, .jsonBody] + Flag.network
  ) { arguments in
    let request = try request(from: arguments)
    let client = try Client(arguments, origins: Set([request.origin].compactMap { $0 }))
    Console.progress("Waiting for \(request.origin?.description ?? "the server")…")
    let result = await client.queue.submit(Call(request: request, options: client.options)).result
    await client.finish()
    if let body = result.response?.body, !body.isEmpty {
      Console.output(isatty(STDOUT_FILENO) == 1 && body.last != 0x0A ? body + [0x0A] : body)
    }
    if case .failure(let error) = result { return error.report() }
    return .succeeded
  }

  private static func request(from arguments: Arguments) throws -> HTTPRequest {
    let body = try body(from: arguments)
    let method = arguments[.method].map { HTTPMethod(rawValue: $0.uppercased()) } ?? (body == nil ? .get : .post)
    var request = HTTPRequest(method, arguments.operands[0], headers: try arguments.headers(), body: body)
    if arguments.has(.jsonBody) { request.headers["Accept"] = request.headers["Accept"] ?? "application/json" }
    return try UsageError.blaming("") { try request.resolved(against: nil) }
  }

  private static func body(from arguments: Arguments) throws -> HTTPBody? {
    func content(_ value: String) throws -> Data {
      value.hasPrefix("@") ? try Arguments.read(String(value.dropFirst())) : Data(value.utf8)
    }
    guard [Flag.data, .jsonBody].filter(arguments.has).count <= 1 else {
      throw UsageError("only one kind of body can be given")
    }
    if let value = arguments[.jsonBody] {
      let text = try UsageError.blaming("--json") { try TextFile.decode(content(value)) }
      var scanner = JSONScanner(text)
      do { try scanner.checkWhole() } catch {
        throw UsageError("--json: line \(scanner.line): not valid JSON: found \(error)")
      }
      return .text(text, contentType: "application/json")
    }
    guard arguments.has(.data) else { return nil }
    let fields = try arguments.all(.data).map(content).joined(separator: Data("&".utf8))
    return .data(Data(fields), contentType: "application/x-www-form-urlencoded")
  }
}

extension Arguments {
  func headers() throws -> HTTPHeaders {
    var headers = HTTPHeaders()
    for header in all(.header) {
      guard let colon = header.firstIndex(of: ":") else { throw UsageError("-H needs the form 'Name: value'") }
      headers.add(String(header[..<colon]), header[header.index(after: colon)...].trimmingCharacters(in: .whitespaces))
    }
    return headers
  }
}
