#if os(Linux)
import Foundation
import TideoverSupport

@testable import Tideover

extension Parser {
  static let graphQL: Parser = Parser(
    "graphQL",
    [
      "# a\nquery A($b: C = {d: \"\\\"\"}) { e(f: \"\"\"\\\"\"\"\"\"\") { ...G } } fragment G on H { i }",
      "mutation { a: b(c: 1) { d } }",
    ]
  ) { data in
    let operation = GraphQLOperation(named: nil, in: data.lossyText)
    let mutation = GraphQLOperation(named: nil, in: "mutation { a } " + data.lossyText)
    try require(mutation?.isQuery != true, "nothing that follows a mutation makes it a read")
    return operation != nil
  }

  /// The input is a request's query, and its reply's body and headers.
  static let secrets: Parser = Parser(
    "secrets",
    [
      #"{"errors":[{"loc":["body","a"],"msg":"https://u:p@a/b?c=d#e"}],"token":1,"query":"{a(b:\"c\")}","d":"{}"}"#,
      "a=b%20c&password=%C3%A9&d#e=f",
    ]
  ) { data in
    let text = data.lossyText
    let headers: HTTPHeaders = ["Location": text, "Link": text, "Set-Cookie": text, "X-Echo": text + " KNOWN-SECRET"]
    let request = HTTPRequest(
      .post, "https://a.example/?" + text, headers: ["Authorization": "Bearer KNOWN-SECRET"],
      body: .data(data, contentType: "application/x-www-form-urlencoded"))
    let response = HTTPResponse(status: 422, headers: headers, body: data)
    let exchange = RecordedExchange(
      command: 1, attempt: 1, timeInQueue: .zero, started: Date(), request: request, response: response, secrets: [],
      isSignIn: false)
    let entry = HAREntry.make(exchange, TrafficRecorder.Configuration()).compactText
    try require(JSONValue(Data(entry.utf8))?["request"] != nil, "an entry is JSON")
    try require(!entry.contains("KNOWN-SECRET"), "a token is hidden wherever it stands")
    try require(!CommandFailure(response: response).fieldErrors.values.contains([]), "a field has a message")
    return JSONValue(data) != nil
  }
}
#endif
