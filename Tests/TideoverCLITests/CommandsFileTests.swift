import Foundation
import TestSupport
import Testing
import Tideover

@testable import TideoverCLI

struct CommandsFileTests {
  private static let clean: String = """
    {"id":"é1","method":"POST","url":"/a","headers":{"X-A":"b"},"json":{"n":1.10,"big":12345678901234567890123e-2}}
    {"url":"/b","expect":"json","lane":"x"}

    """

  private func summary(_ data: Data) throws -> [String] {
    try CommandsFile.parse(data, base: URL(string: "http://h/v1")).map { entry in
      let request = entry.call.request
      return [
        entry.id, "\(request)", request.headers["X-A"], request.bodyText, entry.lane, "\(entry.call.expectsJSON)",
      ]
      .map { $0 ?? "-" }.joined(separator: "|")
    }
  }

  @Test func numbersStayExactlyAsWritten() throws {
    #expect(
      try summary(Data(Self.clean.utf8)) == [
        #"é1|POST http://h/v1/a|b|{"n":1.10,"big":12345678901234567890123e-2}|-|false"#,
        "-|GET http://h/v1/b|-||x|true",
      ])
  }

  @Test(
    arguments: [String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian, .utf32LittleEndian, .utf32BigEndian].map(
      \.rawValue), ["", "\u{FEFF}"])
  func everyUnicodeEncodingReadsTheSame(encoding: UInt, mark: String) throws {
    let data = try #require((mark + Self.clean).data(using: String.Encoding(rawValue: encoding)))
    #expect(try summary(data) == summary(Data(Self.clean.utf8)))
  }

  @Test(arguments: [
    ("\n", "\r\n"), ("\n", "\r"), ("\n", "\n \t\n\n"), ("\n", "\n\u{FEFF}"), ("\"url\"", "\"URL\""), ("POST", "post"),
    ("\n", "\n# a\r// {\"url\":\"/c\"}\n```\n"), ("\"x\"}", "\"x\",}"), (":\"json\"", ":\"JSON\""),
    (",\"url\"", ",\n  \"url\""), ("\"lane\"", "\"id\":null,\"json\":null,\"lane\""),
  ])
  func untidyFilesReadTheSame(old: String, new: String) throws {
    #expect(
      try summary(Data(Self.clean.replacingOccurrences(of: old, with: new).utf8)) == summary(Data(Self.clean.utf8)))
  }

  @Test(arguments: [
    (#"{"id":"b"}"#, "required"), (#"{"url":7}"#, "required"), (#"{"url":"/","methd":"PUT"}"#, "unknown key"),
    (#"{"url":"/","URL":"/b"}"#, "twice"), (#"{"url":"/","json":1,"body":"x"}"#, "both"),
    (#"{"url":"/""#, "not valid JSON"),
    (#"{"url":"/","json":{"a":01}}"#, "not valid JSON"), (#"{"url":"/","json":[1,]}"#, "not valid JSON"),
    (#"{"url":"/","json":NaN}"#, "not valid JSON"), (#"{"url":"/","expect":"xml"}"#, "expect"), ("[1]", "an object"),
    (#"{"url":"/","method":"GET /"}"#, "method"), (#"{"url":"/","headers":{"A":"\r\n"}}"#, "line break"),
    (#"{"url":"/","json":"# + String(repeating: "[", count: 100_000), "nesting"),
  ])
  func aBadLineIsRefusedByNumberAndCause(line: String, cause: String) {
    let error = #expect(throws: UsageError.self) {
      try summary(Data("{\"url\":\"/\"}\r\n\r\n\(line)\n{\"url\":\"/\"}".utf8))
    }
    #expect(
      error?.description.hasPrefix("line 3: ") == true && error?.description.contains(cause) == true, "\(error as Any)")
  }

  @Test func aLegacyCodePageIsAmbiguous() {
    let error = #expect(throws: UsageError.self) {
      try summary(Data("\n{\"url\":\"/".utf8) + [0xE9] + Data("\"}".utf8))
    }
    #expect(error?.description.hasPrefix("line 2: the text is not UTF-8") == true)
  }
}
