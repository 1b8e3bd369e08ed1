#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverTesting

struct TransferCommandTests {
  private let folder: Folder

  init() throws { folder = try Folder() }

  @Test func aDownloadShowsABarOnATerminal() async throws {
    let head = Data("HTTP/1.1 200 OK\r\nContent-Length: 4000000\r\n\r\n".utf8)
    let server = try LoopbackServer { _ in
      .pieces([head] + Array(repeating: Data(count: 1_000_000), count: 4), pause: .milliseconds(200))
    }
    let terminal = try Terminal()
    let child = try await Child(
      [tidePath, "download", "\(server.url)", "-o", folder["f"].path], terminal: terminal.path
    ).finished()
    #expect(child.status == 0)
    #expect(terminal.screen.contains("of 4.0 MB"))
    #expect(folder.names == ["f"])
    #expect(server.requests.count == 1)
  }

  @Test(.needsNamespaces) func aFullDiskLeavesTheOldFile() async throws {
    try folder.write("www/big", Data(count: 2_000_000))
    let output = try await inPrivateNetwork(
      """
      cd '\(folder.url.path)'; mkdir disk; mount -t tmpfs -o size=300k tmpfs disk; echo precious >disk/f
      /usr/bin/python3 -m http.server -b 127.0.0.1 -d www 8000 >/dev/null 2>&1 &
      "$TIDE" download http://127.0.0.1:8000/big -o disk/f 2>&1 || echo "exit $?"
      ls -A disk; cat disk/f
      """)
    #expect(output.contains("No space left") && output.hasSuffix("exit 1\nf\nprecious\n"), "\(output)")
  }

  @Test func formFieldsAndFilesAreSent() async throws {
    let server = try LoopbackServer { .respond(.json($0.bodyText)) }
    let file = try folder.write("a;b.txt", "content").path
    let run = try await tide("send", "\(server.url)", "-F", "k=v=w", "-F", "f=@\(file);type=text/x-a;filename=n")
    #expect(run.output.contains("name=\"k\"\r\n\r\nv=w\r\n"))
    #expect(run.output.contains("filename=\"n\"\r\nContent-Type: text/x-a\r\n\r\ncontent"))
    #expect(try await tide("send", "\(server.url)", "-F", "f=@/no/such").status == 2 && server.requests.count == 1)
  }

  @Test func aStaleReplyIsServedOnlyWhenAllowedAndSaysSo() async throws {
    let server = try LoopbackServer { _ in .respond(.json("feed", headers: ["Cache-Control": "max-age=0"])) }
    #expect(try await tide("send", "\(server.url)", "--cache", folder["c"].path).errors.isEmpty)
    server.refuseConnections()
    #expect(try await tide("send", "\(server.url)", "--cache", folder["c"].path, "--deadline", "0.5").status == 1)
    let stale = try await tide("send", "\(server.url)", "--cache", folder["c"].path, "--allow-stale")
    #expect(stale.status == 0)
    #expect(stale.output == "feed")
    #expect(stale.errors.contains("stale"))
  }

  @Test(.needsNamespaces) func theSystemsProxyIsUsedForOtherHosts() async throws {
    let output = try await inPrivateNetwork(
      """
      cd '\(folder.url.path)'; /usr/bin/python3 -u -m http.server -b 127.0.0.1 8000 >log 2>&1 &
      http_proxy=http://127.0.0.1:8000 "$TIDE" send http://shop.invalid/a >/dev/null 2>&1 || true
      cat log
      """)
    #expect(output.contains("GET http://shop.invalid/a"), "\(output)")
  }
}
#endif
