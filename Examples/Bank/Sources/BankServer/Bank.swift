import Foundation
import Tideover
import TideoverTesting

/// The server's logic: two accounts, idempotent transfers, OAuth 2 and a feed.
///
/// `@unchecked Sendable`: every variable is touched only under `lock`.
final class Bank: @unchecked Sendable {
  private static let headlines: [String] = [
    "Savings rate rises with the tide", "Harbour branch opens on Saturdays", "Five ways to spot a fake invoice",
  ]

  private let lock: NSLock = NSLock()
  private var trouble: World.Trouble = World.Trouble()
  private var checking: Int = 1000
  private var generation: Int = 1
  private var replies: [String: HTTPResponse] = [:]

  @discardableResult
  func change<Value>(_ body: (inout World.Trouble) -> Value) -> Value { lock.withLock { body(&trouble) } }

  func reply(to request: HTTPRequest) -> ServerReply {
    lock.withLock {
      let response = trouble.isServerBroken ? HTTPResponse(status: 503) : respond(to: request)
      guard response.status == 201, trouble.losesReply else { return .respond(response) }
      trouble.losesReply = false
      return .drop
    }
  }

  private func respond(to request: HTTPRequest) -> HTTPResponse {
    let path = request.path.split(separator: "/")
    let isSignedIn =
      request.headers["Authorization"] == "Bearer access-\(generation)" && !trouble.isTokenExpired
      && !trouble.isSessionEnded
    switch path.first {
    case "token": return grant(request)
    case "news.xml": return Self.feed
    case "pictures":
      let picture = Picture.png(hue: path.last.flatMap { Int($0) } ?? 0)
      return HTTPResponse(status: 200, headers: ["Cache-Control": "max-age=3600"], body: picture)
    case _ where !isSignedIn: return HTTPResponse(status: 401)
    case "accounts":
      let json =
        #"[{"id":1,"name":"Checking","balance":\#(checking)},{"id":2,"name":"Savings","balance":\#(1250 - checking)}]"#
      return .json(json, headers: ["Cache-Control": "max-age=0"])
    case "statements": return .json("{}", headers: ["Cache-Control": "no-store"])
    case "transfers":
      let key = request.headers["Idempotency-Key"] ?? UUID().uuidString
      let response = replies[key] ?? transfer(request)
      replies[key] = response
      return response
    default: return HTTPResponse(status: 404)
    }
  }

  private func transfer(_ request: HTTPRequest) -> HTTPResponse {
    let order = try? JSONDecoder().decode([String: Int].self, from: request.body?.data ?? Data())
    guard let amount = order?["amount"], amount > 0, amount <= checking else {
      return .json(#"{"message":"The balance is too low."}"#, status: 422)
    }
    checking -= amount
    return HTTPResponse(status: 201)
  }

  private func grant(_ request: HTTPRequest) -> HTTPResponse {
    let fields = String(decoding: request.body?.data ?? Data(), as: UTF8.self).components(separatedBy: "&")
    let canRefresh = !trouble.isSessionEnded && fields.contains("refresh_token=refresh-\(generation)")
    guard canRefresh || fields.contains("password=tide") else {
      return .json(#"{"error":"invalid_grant"}"#, status: 400)
    }
    generation += 1
    trouble.isTokenExpired = false
    trouble.isSessionEnded = false
    return .json(#"{"access_token":"access-\#(generation)","refresh_token":"refresh-\#(generation)"}"#)
  }

  private static var feed: HTTPResponse {
    let items = headlines.enumerated().map {
      #"<item><title>\#($1)</title><enclosure url="http://bank.example/pictures/\#($0)" type="image/png"/></item>"#
    }
    let xml = #"<rss version="2.0"><channel><title>News</title>\#(items.joined())</channel></rss>"#
    return HTTPResponse(status: 200, headers: ["Cache-Control": "max-age=0"], body: Data(xml.utf8))
  }
}
