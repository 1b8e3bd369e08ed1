extension Request {
  /// A GET.
  public static func get(_ url: String, query: Parameters = [:]) -> Request {
    Request(HTTPRequest(.get, url, query: query))
  }

  /// A HEAD, which asks for the headers alone. Its output is usually ``HTTPResponse`` or `Void`.
  public static func head(_ url: String, query: Parameters = [:]) -> Request {
    Request(HTTPRequest(.head, url, query: query))
  }

  /// A DELETE.
  public static func delete(_ url: String, query: Parameters = [:]) -> Request {
    Request(HTTPRequest(.delete, url, query: query))
  }

  /// A POST with a form, raw bytes or no body.
  public static func post(_ url: String, query: Parameters = [:], body: HTTPBody? = nil) -> Request {
    Request(HTTPRequest(.post, url, query: query, body: body))
  }

  /// A POST with a JSON body.
  public static func post(_ url: String, query: Parameters = [:], json: some Encodable & Sendable) -> Request {
    Request(HTTPRequest(.post, url, query: query), json: json)
  }

  /// A PUT with a form, raw bytes or no body.
  public static func put(_ url: String, query: Parameters = [:], body: HTTPBody? = nil) -> Request {
    Request(HTTPRequest(.put, url, query: query, body: body))
  }

  /// A PUT with a JSON body.
  public static func put(_ url: String, query: Parameters = [:], json: some Encodable & Sendable) -> Request {
    Request(HTTPRequest(.put, url, query: query), json: json)
  }

  /// A PATCH with a form, raw bytes or no body.
  public static func patch(_ url: String, query: Parameters = [:], body: HTTPBody? = nil) -> Request {
    Request(HTTPRequest(.patch, url, query: query, body: body))
  }

  /// A PATCH with a JSON body.
  public static func patch(_ url: String, query: Parameters = [:], json: some Encodable & Sendable) -> Request {
    Request(HTTPRequest(.patch, url, query: query), json: json)
  }
}
