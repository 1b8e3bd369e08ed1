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
  public var balance: Int
}

/// Moves money from Checking to Savings.
struct Transfer: DurableCommand {
  typealias Output = Void
  static let kind: String = "transfer"

  let amount: Int

  var options: CommandOptions {
    var options = CommandOptions(topics: ["accounts"])
    options.idempotency = Idempotency()
    return options
  }

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    HTTPRequest(.post, "/transfers", body: try coder.encode(self))
  }

  func applied(to account: Account) -> Account {
    var account = account
    if account.name == "Checking" { account.balance -= amount }
    if account.name == "Savings" { account.balance += amount }
    return account
  }
}

extension Request<[Account]> {
  static var accounts: Request { Request.get("/accounts").with { $0.topics = ["accounts"] } }
}

extension Request<[Story]> {
  static var news: Request {
    Request.get("/news.xml").decoding { response, _ in try FeedReader.stories(in: response.body) }
      .with { $0.requiresSignIn = false }
  }
}
