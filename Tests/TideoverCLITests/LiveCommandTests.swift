#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct LiveCommandTests {
  private static let head: String = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"

  @Test func eventsPrintsEachEventAndEachReconnection() async throws {
    let server = try LoopbackServer { request in
      .raw(Data((Self.head + (request.headers["Last-Event-ID"] == nil ? "data: a\n\nid: 7\n\n" : "data: b\n\n")).utf8))
    }
    let folder = try Folder()
    let child = try await tide("events", "\(server.url)", "--count", "2", "--har", folder["har"].path)
    let lines = [
      #"{"data":"a","id":null,"type":"message"}"#, #"{"reconnected":true}"#, #"{"data":"b","id":"7","type":"message"}"#,
    ]
    #expect(child.output == lines.map { $0 + "\n" }.joined())
    #expect(child.status == 0)
    let entries = JSONValue(Data(folder.text("har").utf8))?["log"]?["entries"]
    #expect(entries?.compactText.components(separatedBy: #""status":200"#).count == 3)
  }

  @Test func eventsNamesItsLimitAndAWrongType() async throws {
    let server = try LoopbackServer {
      $0.path == "/page" ? .respond(.json("{}")) : .raw(Data((Self.head + "data: long\n\n").utf8))
    }
    let long = try await tide("events", "\(server.url)", "--max-body", "3")
    #expect(long.status == 1)
    #expect(long.errors.contains("limit for one event or message is 3 bytes"))
    let page = try await tide("events", "\(server.url)/page")
    #expect(page.status == 1)
    #expect(page.errors.contains(#"content type is "application/json""#))
  }

  @Test(.needs("websockets")) func socketSendsLinesAsEditorsSaveThemAndNamesABadOne() async throws {
    let server = try await ExternalServer.python("live_socket.py")
    let command = [tidePath, "socket", "ws://127.0.0.1:\(server.port)", "--count", "3"]
    let child = try await Child.run(command, input: Data("\u{FEFF}é\r\n".utf8) + [0xE9, 0x0A] + Data("\rlast".utf8))
    #expect(child.output == ["é", "", "last"].map { #"{"text":"\#($0)"}"# + "\n" }.joined())
    #expect(child.errors == "tide: Line 2 was not sent: it is not UTF-8.\n")
    #expect(child.status == 1)

    let wide = try await Child.run(command + ["--deadline", "1"], input: try #require("a\nb\n".data(using: .utf16)))
    #expect(wide.errors.contains("the input is UTF-16"))
    #expect(wide.output.isEmpty)
  }

  @Test func socketSaysWhichLineNeverLeft() async throws {
    let server = try LoopbackServer { _ in .respond(.status(503)) }
    let child = try await tide("socket", "\(server.url)", "--deadline", "1", input: "a\n")
    #expect(child.errors.contains("Line 1 was not sent."))
    #expect(child.status == 1)
    #expect(try await tide("socket", "example.com/chat").status == 2)
  }
}
#endif
