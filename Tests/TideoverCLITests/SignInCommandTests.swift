#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport
import TideoverTesting

struct SignInCommandTests {
  @Test func aLoginIsUsedTracedAndRevoked() async throws {
    let folder = try Folder()
    let server = try LoopbackServer { _ in
      .respond(.json(#"{"access_token":"SECRETa","refresh_token":"SECRETr","expires_in":3600}"#))
    }
    let flags = ["--client-id", "app", "--credentials", folder["c.json"].path, "-v", "--har", folder["har"].path]
    let tokenFlags = flags + ["--token-url", "\(server.url)/token"]
    let login = try Child([tidePath, "login", "--authorize-url", "\(server.url)/page"] + tokenFlags)
    try await eventually { login.output.hasSuffix("\n") }
    let items = URLComponents(string: String(login.output.dropLast()))?.queryItems ?? []
    func value(_ name: String) -> String { items.first { $0.name == name }?.value ?? "" }
    try await CommandQueue().run(Fetch.get(value("redirect_uri"), query: ["code": "SECRETc", "state": value("state")]))
    #expect(try await login.finished().status == 0)
    #expect(try FileCredentialStore(folder["c.json"]).load()?.expiresAt != nil)
    #expect(folder.text("har").contains("grant_type=authorization_code&code=hidden"))
    #expect(!(folder.text("har") + login.errors).contains("SECRET"))

    #expect(try await Child.run([tidePath, "send", "\(server.url)/me"] + tokenFlags).status == 0)
    #expect(server.requests.last?.headers["Authorization"] == "Bearer SECRETa")

    let logout = try await Child.run([tidePath, "logout", "--revoke-url", "\(server.url)/revoke"] + flags)
    #expect(logout.status == 0)
    #expect(server.requests.last?.bodyText.hasPrefix("token=SECRETr&") == true)
    #expect(folder.names == ["har"])
    #expect(!(folder.text("har") + logout.errors).contains("SECRET"))
  }

  @Test func aLoginThatNobodyFinishesEndsAtItsDeadline() async throws {
    let folder = try Folder()
    let run = try await tide(
      "login", "--authorize-url", "http://127.0.0.1/", "--token-url", "http://127.0.0.1/", "--client-id", "app",
      "--credentials", folder["c.json"].path, "--deadline", "0.1")
    #expect(run.status == 1)
    #expect(folder.names == [])
  }

  @Test func sendTakesCurlsFlags() async throws {
    let server = try LoopbackServer { _ in .respond(.json("[]", status: 201)) }
    let run = try await tide("send", "-i", "-L", "-u", "ada:a:b", "\(server.url)")
    #expect(run.output.hasPrefix("HTTP/1.1 201\r\n"))
    #expect(run.output.hasSuffix("\r\n\r\n[]"))
    #expect(server.requests.last?.headers["Authorization"] == "Basic YWRhOmE6Yg==")
    #expect(try await tide("--version").output.hasPrefix("tide \(TideoverVersion.library) (libcurl "))
  }
}
#endif
