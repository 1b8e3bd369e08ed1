import Foundation
import TestSupport
import Testing
import TideoverSupport

@testable import Tideover

/// The rules that the Keychain stores share with the file stores.
struct SecretSlotTests {
  /// An item that, like the Keychain's, cannot be read while the device is locked.
  private final class FakeItem: SecretSlot {
    let place: String = "The item"
    let isLocked: Locked<Bool> = Locked(false)
    private let data: Locked<Data?>

    init(_ text: String) { data = Locked(Data(text.utf8)) }

    var text: String? { data.current.map { String(decoding: $0, as: UTF8.self) } }

    func read() throws -> Data? {
      guard !isLocked.current else { throw TestFailure("locked") }
      return data.current
    }

    func replace(with data: Data?) { self.data.exchange(data) }
  }

  private static let cookies: Data = Data(#"{"account":"ada","cookies":[],"format_version":1}"#.utf8)

  @Test(arguments: ["ada", "bob"])
  func unknownMembersAreKeptForTheSameAccount(account: String) throws {
    let old = #"{"access_token":"old","account":"\#(account)","extra":7}"#
    let credentials = FakeItem(old)
    try credentials.saveCredentials(.bearer("new", account: "ada"))
    #expect(try credentials.loadCredentials() == .bearer("new", account: "ada"))
    #expect(credentials.text?.contains(#""extra":7"#) == (account == "ada"))

    let cookies = FakeItem(#"{"account":"\#(account)","account_cookies":["old"],"extra":7}"#)
    try cookies.saveCookies(Self.cookies)
    #expect(cookies.text?.contains("old") == false)
    #expect(cookies.text?.contains(#""extra":7"#) == (account == "ada"))
  }

  @Test(arguments: [(#"{"format_version":2}"#, false), (#"{"format_version":1}"#, true)])
  func whatIsNewerOrCannotBeReadIsNotReplaced(text: String, isLocked: Bool) {
    let item = FakeItem(text)
    item.isLocked.exchange(isLocked)
    #expect(throws: (any Error).self) { try item.saveCredentials(.bearer("new", account: "ada")) }
    #expect(throws: (any Error).self) { try item.saveCookies(Self.cookies) }
    #expect(item.text == text)
  }

  @Test func removingNeedsNoReading() throws {
    let items = [FakeItem("{}"), FakeItem("{}")]
    for item in items { item.isLocked.exchange(true) }
    try items[0].saveCredentials(nil)
    try items[1].saveCookies(nil)
    #expect(items.map(\.text) == [nil, nil])
  }
}
