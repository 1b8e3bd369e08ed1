import Foundation
import Tideover
import TideoverTesting

/// The demo's server: two accounts, a ledger, OAuth 2, and switches for trouble.
final class DemoBank: Sendable {
  struct State {
    var balances: [Int: Int] = [1: 1000, 2: 0]
    /// The reference of each transfer that was applied, in order.
    var ledger: [String] = []
    var replies: [String: HTTPResponse] = [:]
    var generation: Int = 1
    var isAccessTokenValid: Bool = true
    var isRefreshTokenValid: Bool = true
    var refreshes: Int = 0
    var losesNextReply: Bool = false
    /// While this is set, requests are applied and their replies wait.
    var holdsReplies: Bool = false
  }

  static let password: String = "correct horse"

  let server: LoopbackServer
  let state: Guarded<State>

  init() throws {
    let state = Guarded(State())
    self.state = state
    server = try LoopbackServer { request in
      let reply = state.update { Self.reply(to: request, &$0) }
      for _ in 0..<10_000 where state.update({ $0.holdsReplies }) { usleep(1000) }
      return reply
    }
  }

  private static func reply(to request: HTTPRequest, _ state: inout State) -> ServerReply {
    if request.path == "/token" { return .respond(grant(request, &state)) }
    guard state.isAccessTokenValid, request.headers["Authorization"] == "Bearer access-\(state.generation)" else {
      return .respond(HTTPResponse(status: 401))
    }
    guard request.method == .post else {
      let accounts = state.balances.sorted(by: <).map { #"{"id":\#($0),"balance":\#($1)}"# }
      return .respond(.json(#"{"data":[\#(accounts.joined(separator: ","))]}"#))
    }
    let key = request.headers["Idempotency-Key"]
    let response = key.flatMap { state.replies[$0] } ?? transfer(request, &state)
    if let key { state.replies[key] = response }
    defer { state.losesNextReply = false }
    return state.losesNextReply ? .drop : .respond(response)
  }

  private static func transfer(_ request: HTTPRequest, _ state: inout State) -> HTTPResponse {
    guard let body = request.body?.data, let transfer = try? JSONDecoder().decode(Transfer.self, from: body) else {
      return HTTPResponse(status: 400)
    }
    guard transfer.amount <= state.balances[1, default: 0] else {
      return .json(#"{"error":{"code":900005,"messages":"Balance too low"},"data":null}"#)
    }
    state.balances[1, default: 0] -= transfer.amount
    state.balances[2, default: 0] += transfer.amount
    state.ledger.append(transfer.reference)
    return .json(#"{"data":{"confirmation":\#(state.ledger.count)}}"#, status: 201)
  }

  private static func grant(_ request: HTTPRequest, _ state: inout State) -> HTTPResponse {
    let form = URLComponents(string: "?" + String(decoding: request.body?.data ?? Data(), as: UTF8.self))?.queryItems
    func field(_ name: String) -> String? { form?.first { $0.name == name }?.value }
    if state.isRefreshTokenValid, field("refresh_token") == "refresh-\(state.generation)" {
      state.refreshes += 1
    } else if field("password") != password {
      let reason = field("password") == nil ? "The session has ended" : "Wrong password"
      return .json(#"{"error":"invalid_grant","error_description":"\#(reason)"}"#, status: 400)
    }
    state.generation += 1
    state.isAccessTokenValid = true
    state.isRefreshTokenValid = true
    return .json(#"{"access_token":"access-\#(state.generation)","refresh_token":"refresh-\#(state.generation)"}"#)
  }
}
