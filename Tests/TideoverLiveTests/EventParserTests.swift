import Foundation
import Testing
import Tideover

@testable import TideoverLive

struct EventParserTests {
  private struct Outcome {
    var events: [ServerEvent] = []
    var parser: EventParser
    var error: TransportError?
  }

  private func parse(_ bytes: [UInt8], inPiecesOf size: Int = .max, after id: String? = nil, limit: Int = 1 << 20)
    -> Outcome
  {
    var outcome = Outcome(parser: EventParser(lastEventID: id, maxBytes: limit))
    var rest = bytes[...]
    while !rest.isEmpty, outcome.error == nil {
      do { try rest.prefix(size).withUnsafeBufferPointer { try outcome.parser.read($0, into: &outcome.events) } } catch
      {
        outcome.error = error as? TransportError
      }
      rest = rest.dropFirst(size)
    }
    return outcome
  }

  @Test(
    arguments: [
      ("data: a\n\ndata: b\r\rdata: c\r\n\r\n", ["a", "b", "c"].map { ServerEvent(data: $0) }),
      ("data: a\r\ndata: b\rdata: c\n\r\n", [ServerEvent(data: "a\nb\nc")]),
      ("data: a\n\r\ndata: b\r\r\n\n", [ServerEvent(data: "a"), ServerEvent(data: "b")]),
      ("\u{FEFF}data: a\n\n\u{FEFF}data: b\n\n", [ServerEvent(data: "a")]),
      ("\u{FEFF}\u{FEFF}data: a\n\ndata: \u{FEFF}b\n\n", [ServerEvent(data: "\u{FEFF}b")]),
      (": note\n:data: no\n\ndata: a\n: inside\ndata: b\n\n", [ServerEvent(data: "a\nb")]),
      ("data\n\ndata:\ndata\n\n", [ServerEvent(data: ""), ServerEvent(data: "\n")]),
      ("data:a\ndata:  b \ndata:\tc: d\n\n", [ServerEvent(data: "a\n b \n\tc: d")]),
      ("Data: no\ndata : no\n data: no\ndatas: no\n\n", []),
      ("event: a\nevent: b\ndata: 1\n\ndata: 2\n\n", [ServerEvent(type: "b", data: "1"), ServerEvent(data: "2")]),
      ("event: a\n\ndata: 1\n\nevent: a\nevent\ndata: 2\n\n", [ServerEvent(data: "1"), ServerEvent(data: "2")]),
      ("id: 1\ndata: a\n\ndata: b\n\n", [ServerEvent(id: "1", data: "a"), ServerEvent(id: "1", data: "b")]),
      ("id: 1\n\nid: 2\0\ndata: a\n\nid\ndata: b\n\n", [ServerEvent(id: "1", data: "a"), ServerEvent(data: "b")]),
      ("data: é\u{2028}\u{85}\u{0B}\0🌊\n\n", [ServerEvent(data: "é\u{2028}\u{85}\u{0B}\0🌊")]),
      ("data: a\r\r", [ServerEvent(data: "a")]),
      ("data: a\n\ndata: never ended\n", [ServerEvent(data: "a")]),
    ] as [(String, [ServerEvent])])
  func eventsFollowTheStandardHoweverTheyAreSplit(text: String, events: [ServerEvent]) {
    for size in [1, 2, 3, 5, .max] { #expect(parse(Array(text.utf8), inPiecesOf: size).events == events) }
  }

  @Test func bytesThatAreNotUTF8BecomeReplacementCharacters() {
    #expect(parse(Array("data: a".utf8) + [0xFF, 0xC3, 0x0A, 0x0A]).events.map(\.data) == ["a\u{FFFD}\u{FFFD}"])
  }

  @Test func anIdCountsOnlyWhenItsEventIsWhole() {
    #expect(parse(Array("id: 8\ndata: half\n".utf8), after: "7").parser.lastEventID == "7")
    #expect(parse(Array("id: 8\n\n".utf8), after: "7").parser.lastEventID == "8")
    #expect(parse(Array("id\n\n".utf8), after: "7").parser.lastEventID == nil)
    #expect(parse(Array("data: a\n\n".utf8), after: "7").events.map(\.id) == ["7"])
  }

  @Test(
    arguments: [
      ("250", 250), ("0", 0), ("007", 7), (String(repeating: "9", count: 40), 3_600_000), ("", nil), ("-1", nil),
      ("1.5", nil), ("1 ", nil), ("٣", nil),
    ] as [(String, Int?)])
  func retryTakesOnlyDigits(value: String, milliseconds: Int?) {
    #expect(parse(Array("retry: \(value)\n".utf8)).parser.retry == milliseconds.map { .milliseconds($0) })
  }

  @Test func dataOfExactlyTheLimitPasses() {
    let outcome = parse(Array("\u{FEFF}data: 0123456789\n\ndata: 0123\ndata: 56789\n\n".utf8), inPiecesOf: 1, limit: 10)
    #expect(outcome.events.count == 2)
    #expect(outcome.error == nil)
  }

  @Test(arguments: [
    "data: 01234567890\n", "data: " + String(repeating: "x", count: 20), String(repeating: "data\n", count: 12),
    String(repeating: ":", count: 20),
  ])
  func moreThanTheLimitFailsEvenIfItNeverEnds(rest: String) {
    for size in [1, .max] {
      let outcome = parse(Array(("data: before\n\n" + rest).utf8), inPiecesOf: size, limit: 10)
      #expect(outcome.events.map(\.data) == ["before"])
      #expect(outcome.error?.kind == .tooLarge)
    }
  }
}
