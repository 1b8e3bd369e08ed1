import Tideover
import TideoverOutbox

// What an app would write: its calls, with no word about retries, reachability or logins.

struct Account: Decodable, Sendable {
  let id: Int
  let balance: Int
}

struct Receipt: Codable, Sendable {
  let confirmation: Int
}

/// Moves money from account 1 to account 2.
struct Transfer: DurableCommand {
  typealias Output = Receipt

  static let kind: String = "demo.transfer"

  let reference: String
  let amount: Int
  var isKeyed: Bool = false

  var options: CommandOptions {
    var options = CommandOptions()
    if isKeyed { options.idempotency = Idempotency() }
    return options
  }

  func makeRequest(using coder: Coder) throws -> HTTPRequest {
    HTTPRequest(.post, "/transfers", body: try coder.encode(self))
  }
}
