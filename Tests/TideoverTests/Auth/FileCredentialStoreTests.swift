import Foundation
import TestSupport
import Testing
import Tideover

struct FileCredentialStoreTests {
  private let folder: Folder

  init() throws { folder = try Folder() }

  @Test func versionOneFileOpens() throws {
    let text = #"{"access_token":"a","account":"ada","format_version":1,"refresh_token":"r","token_type":"Bearer"}"#
    #expect(try FileCredentialStore(folder.write("c", text)).load() == .bearer("a", refreshToken: "r", account: "ada"))
  }

  @Test func rewritingIsPrivateAndKeepsOtherMembersAndLinks() throws {
    try folder.write(
      "real", "\u{FEFF}" + #"{"access_token":"a","token_type":"bearer","scope":["x"],"n":12345678901234567890}"#)
    try FileManager.default.createSymbolicLink(at: folder["link"], withDestinationURL: folder["real"])
    let store = FileCredentialStore(folder["link"])
    #expect(try store.load() == .bearer("a", account: ""))
    try store.save(.bearer("b", refreshToken: "r", account: ""))
    #expect(folder.text("real").contains(#""n":12345678901234567890,"refresh_token":"r","scope":["x"]"#))
    #expect(try FileManager.default.attributesOfItem(atPath: folder["real"].path)[.posixPermissions] as? Int == 0o600)
    #expect(folder.names == ["link", "real"])
    try store.save(nil)
    #expect(try store.load() == nil)
  }

  @Test(arguments: ["", "not json", "[]", #"{"refresh_token":"r"}"#])
  func aDamagedFileIsAnErrorAndNoSignOut(text: String) throws {
    let store = FileCredentialStore(try folder.write("c", text))
    #expect(throws: (any Error).self) { try store.load() }
  }

  @Test func aNewerFormatIsNeverOverwritten() throws {
    let text = #"{"format_version":2,"access_token":"a"}"#
    let store = FileCredentialStore(try folder.write("c", text))
    #expect(throws: (any Error).self) { try store.save(.bearer("b", account: "")) }
    #expect(folder.text("c") == text)
  }
}
