#if os(Linux)
import Foundation
import Testing
import Tideover
import TideoverSupport

struct PropertyTests {
  private static let fragments: [Data] = [
    "\0", "\r\n", "\n ", "\"", "\\", ",", ";", "=", "-", "/", "..", "%", "[", "{", "\u{301}", "\u{FEFF}", "-1", "1e999",
    "9223372036854775807", "99999999999999999999",
  ].map { Data($0.utf8) }

  /// The parsers take turns here. On Swift's own few threads, they would hold up every step of every other test.
  private static let queue: DispatchQueue = DispatchQueue(label: "parsers")

  private struct Finding: Error, CustomStringConvertible {
    let description: String
  }

  @Test(arguments: Parser.all)
  func mutatedInputKeepsTheRules(parser: Parser) async throws {
    #expect(try parser.samples.map(parser.check).contains(true))
    let understood = try await onBlockingThread(Self.queue) { try Self.checkMutations(of: parser) }
    // Inputs that are all refused, or all accepted, would prove little.
    #expect((10..<3000).contains(understood))
  }

  @Test(arguments: [
    ("headers", "HTTP/1.1 200 OK\nSet-Cookie: a=b; Expires=S\u{301}, 06 Nov 2094 08:49:37 GMT\n\n"),
    (
      "secrets",
      "a=b%20c&password=%cccccccccccccC3%A9&\0\0\0\0\0\0\0#\0e\"\0\0="
        + "],\"token\":1,\"auery\":\"{a(\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\u{5}\0\0\0\0\0\0/d#e=f"
    ),
  ])
  func pastFindingsStayMended(name: String, input: String) throws {
    _ = try #require(Parser.all.first { $0.description == name }).check(Data(input.utf8))
  }

  /// Returns how many of the inputs the parser understood.
  private static func checkMutations(of parser: Parser) throws -> Int {
    var understood = 0
    for seed in 0..<UInt64(3000) {
      var random = SeededRandom(seed: seed)
      var input = parser.samples.randomElement(using: &random) ?? Data()
      for _ in 0..<Int.random(in: 1...4, using: &random) { mutate(&input, parser, &random) }
      do { if try parser.check(input) { understood += 1 } } catch {
        throw Finding(description: "Seed \(seed): \(error). In Base64, the input is \(input.base64EncodedString())")
      }
    }
    return understood
  }

  private static func mutate(_ input: inout Data, _ parser: Parser, _ random: inout SeededRandom) {
    let start = Int.random(in: 0...input.count, using: &random)
    let end = min(start + Int.random(in: 0...3, using: &random), input.count)
    let piece: Data? =
      switch random.next() % 4 {
      case 0: Data()
      case 1: fragments.randomElement(using: &random)
      case 2: parser.samples.randomElement(using: &random)?.dropFirst(Int(random.next() % 60)).prefix(12)
      default: Data((start..<end).map { _ in UInt8.random(in: 0...255, using: &random) })
      }
    input = Data(input.prefix(start) + (piece ?? Data()) + input.dropFirst(end))
  }
}
#endif
