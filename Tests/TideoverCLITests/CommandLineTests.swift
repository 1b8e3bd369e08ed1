#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

/// Drives the built program.
struct CommandLineTests {
  @Test func demoChecksItsLedger() async throws {
    let run = try await tide("demo")
    #expect(run.status == 0 && run.output.contains("each exactly once"), "\(run.errors)")
    #expect(run.output.contains("go silent"))
    #expect(run.output.contains("is suspended"))
  }

  @Test(arguments: [
    ([], "no command"), (["fly"], "unknown command"), (["send"], "missing URL"), (["send", "a", "b"], "too many"),
    (["send", "--nope"], "unknown flag"), (["send", "http://127.0.0.1", "--timeout", "nan"], "--timeout"),
    (["send", "http://127.0.0.1", "--concurrency=0"], "--concurrency"),
    (["send", "http://127.0.0.1", "-H", "x"], "-H"),
    (["send", "http://127.0.0.1", "--json", "{"], "not valid JSON"), (["send", "ftp://127.0.0.1"], "scheme"),
    (["send", "http://127.0.0.1", "-d", "@/no/such"], "/no/such"),
    (["send", "http://127.0.0.1", "--cacert", "/"], "folder"),
    (["send", "http://127.0.0.1", "--credentials", "x"], "go together"), (["demo", "--envelope"], "does not take"),
    (["batch", "-", "--base", "nope"], "--base"), (["send", "http://127.0.0.1", "--events", "/no/such"], "/no/such"),
    (["send", "http://127.0.0.1", "--har", "/no/such"], "/no/such"), (["send", "http://127.0.0.1", "-u", "a"], "-u"),
    (["login", "--token-url", "http://127.0.0.1"], "--authorize-url"), (["logout"], "--revoke-url"),
  ])
  func badUsageExitsWithTwoAndNamesItself(arguments: [String], cause: String) async throws {
    let run = try await Child.run([tidePath] + arguments)
    #expect(run.status == 2 && run.errors.contains(cause) && run.output.isEmpty, "\(run.errors)")
  }

  @Test(arguments: ["demo", "send", "batch", "watch"])
  func everyCommandHasHelp(name: String) async throws {
    let run = try await tide(name, "--help")
    #expect(run.status == 0)
    #expect(run.output.hasPrefix("usage: tide \(name)"))
  }

  @Test func sendPrintsTheBodyAndExitsByOutcome() async throws {
    let server = try LoopbackServer {
      $0.path == "/lost" ? .drop : .respond(.json($0.bodyText, status: $0.path == "/no" ? 404 : 200))
    }
    let good = try await tide("-XPUT", "send", "\(server.url)", "-d", "a=1", "--data=@-", input: "b=2")
    #expect(good.status == 0)
    #expect(good.output == "a=1&b=2")
    #expect(server.requests.last?.method == .put)
    let refused = try await tide("send", "--json", #"{"title":"Gone"}"#, "\(server.url)/no")
    #expect(refused.status == 1)
    #expect(refused.errors.contains("Gone (HTTP status 404)"))
    #expect(try await tide("send", "-d", "", "\(server.url)/lost").status == 3)
  }

  @Test func lanesKeepOrderPastAFailureAndStopAtAnUnknown() async throws {
    let server = try LoopbackServer { request in
      if request.path == "/1" { Thread.sleep(forTimeInterval: 0.2) }
      return request.path == "/3" ? .drop : .respond(.json("{}", status: request.path == "/1" ? 409 : 200))
    }
    let file = (1...4).map { #"{"url":"/\#($0)","method":"POST","lane":"a"}"# }.joined(separator: "\n")
    let run = try await tide("batch", "-", "--base", "\(server.url)", input: file)
    let lines = try run.lines()
    #expect(["1", "2", "3", "4"].map { lines[$0]?.outcome } == ["failed", "succeeded", "unknown", "failed"])
    #expect(lines["2"]?.body == "{}")
    #expect(lines["2"]?.attempts == 1)
    #expect(lines["1"]?.status == 409)
    #expect(run.status == 3)
    #expect(server.requests.map(\.path) == ["/1", "/2", "/3"])
  }

  @Test func anInterruptStillReportsEveryTrueOutcome() async throws {
    let server = try LoopbackServer { _ in .stall }
    let file = Data(String(repeating: #"{"url":"/","json":1}"# + "\n", count: 3).utf8)
    let child = try Child(
      [tidePath, "batch", "-", "--base", "\(server.url)", "--concurrency", "1", "--timeout", "3600"], input: file)
    try await eventually { server.requests.count == 1 }
    child.send(SIGINT)
    let lines = try await child.finished().lines()
    #expect(["1", "2", "3"].map { lines[$0]?.outcome } == ["unknown", "failed", "failed"])
    #expect(child.status == 3)
  }

  @Test func aTerminalGetsOneRetryPromptAndOneLogin() async throws {
    let server = try LoopbackServer { request in
      guard request.path == "/token" else {
        return .respond(HTTPResponse(status: request.headers["Authorization"] == "Bearer new" ? 200 : 401))
      }
      return .respond(
        request.bodyText.hasSuffix("=opensesame") ? .json(#"{"access_token":"new"}"#) : HTTPResponse(status: 400))
    }
    server.refuseConnections()
    let folder = try Folder()
    let terminal = try Terminal()
    try folder.write("credentials", #"{"access_token":"old","refresh_token":"r"}"#)
    try folder.write("commands", String(repeating: #"{"url":"/","json":1}"# + "\n", count: 50))
    let child = try Child(
      [
        tidePath, "batch", folder["commands"].path, "--base", "\(server.url)", "--token-url", "\(server.url)/token",
        "--credentials", folder["credentials"].path,
      ], terminal: terminal.path)
    try await terminal.type("r", after: "(50 waiting) Retry or Cancel?")
    try await eventually { terminal.count(of: "Retry or Cancel?") == 2 }
    try server.acceptConnections()
    for (round, password) in ["mistyped", "opensesame"].enumerated() {
      try await terminal.type("ada", after: "User name:", times: round + 1)
      try await terminal.type(password, after: "Password:", times: round + 1)
    }
    #expect(try await child.finished().status == 0 && child.lines().count == 50)
    #expect(terminal.count(of: "Retry or Cancel?") == 2)
    #expect(terminal.count(of: "opensesame") == 0)
    #expect(folder.text("credentials").contains(#""access_token":"new""#))
  }
}
#endif
