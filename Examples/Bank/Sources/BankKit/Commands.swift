import Foundation
import Tideover
import TideoverOutbox

/// One of the customer's accounts.
public struct Account: Decodable, Sendable, Identifiable {
  /// Its number.
  public let id: Int
  /// Its name.
  public let name: String
  /// In whole dollars.
  public let balance: Int
}

/// Moves money from Checking to Savings.
struct Transfer: DurableCommand {
  typealias Output = Void
  static let kind: String = "transfer"

  let amount: Int

  var options: CommandOptions {
    var options = CommandOptions()
    options.idempotency = Idempotency()
    return options
  }

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    HTTPRequest(.post, "/transfers", body: try coder.encode(self))
  }
}

extension Request<[Story]> {
  static var news: Request {
    Request.get("/news.xml").decoding { response, _ in try FeedReader.stories(in: response.body) }
      .with { $0.requiresSignIn = false }
  }
}
