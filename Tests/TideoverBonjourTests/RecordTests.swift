import Foundation
import Testing

@testable import TideoverBonjour

struct RecordTests {
  @Test func textRecordFollowsTheRFC() throws {
    let record = TXTRecord(data: Data("\u{3}a=1\0\u{3}A=2\u{2}=x\u{1}b\u{2}c=\u{5}d=e=f\u{9}cut".utf8))
    #expect(record == ["a": "1", "b": nil, "c": "", "d": "e=f"])
    #expect(record["A"]?.text == "1")
    #expect(record["b"] != nil)
    #expect(record["b"]?.value == nil)
    #expect(record["z"] == nil)
    #expect(try TXTRecord(data: record.encoded()) == record)
    #expect(try TXTRecord().encoded() == Data([0]))
    #expect(try (["k": String(repeating: "x", count: 253)] as TXTRecord).encoded().count == 256)
  }

  @Test(arguments: [("k", 254, "255"), ("", 1, "key"), ("a=b", 1, "key"), ("é", 1, "key")])
  func badEntryIsNamed(key: String, size: Int, word: String) async {
    let error = await #expect(throws: BonjourError.self) {
      try await Advertisement(name: "A", type: "_http._tcp", port: 80, txt: [key: String(repeating: "x", count: size)])
    }
    #expect(error?.kind == .invalidInput)
    #expect(error?.description.contains(word) == true)
  }

  @Test(arguments: ["", "http", "_http", "http._tcp", "_._tcp", "_a b._tcp", "_http._sctp", "_http._tcp..", "_a._tcp,"])
  func badTypeIsNamed(type: String) async {
    let error = await #expect(throws: BonjourError.self) { for try await _ in Bonjour.browse(type) {} }
    #expect(error?.kind == .invalidInput)
  }

  @Test func typesAreReadInEveryUsualSpelling() throws {
    for text in ["_http._tcp,_printer", "_printer._sub._http._TCP.", "_printer._sub._http._tcp.local."] {
      #expect(try ServiceType(text, isStrict: true).text == "_http._tcp,_printer")
    }
    for text in ["_sixteen-letters1._tcp", "_a_b._udp", "_123._tcp", "_a--b._tcp", "_-a._tcp"] {
      #expect(try ServiceType(text, isStrict: false).base == text)
      #expect(throws: BonjourError.self) { try ServiceType(text, isStrict: true) }
    }
  }

  @Test func namesAreEscapedAndRenamesFitALabel() throws {
    let service = BonjourService(name: #"Dr. A\B é"#, type: "_http._tcp.")
    #expect(try service.fullName() == #"Dr\.\032A\\B\032é._http._tcp.local."#)
    #expect(Advertiser.numbered(String(repeating: "é", count: 31), 2) == String(repeating: "é", count: 29) + " (2)")
  }

  @Test func deniedPermissionIsNamed() {
    #expect(BonjourError(code: -65570).kind == .localNetworkDenied)
    #expect(BonjourError(code: -65555).description.contains("NSBonjourServices"))
  }

  @Test func baseURLKeepsAZoneAndUsesTheNameForTLS() {
    let resolved = ResolvedService(
      service: BonjourService(name: "A", type: "_http._tcp"), host: "a.local", port: 81, addresses: ["fe80::1%eth0"],
      txt: [:])
    #expect(resolved.baseURL()?.absoluteString == "http://[fe80::1%25eth0]:81")
    #expect(resolved.baseURL(isSecure: true)?.absoluteString == "https://a.local:81")
  }
}
