#if os(Linux)
import Foundation
import TestSupport
import Tideover
import TideoverAPNs

/// A fan-out to nghttpd, which answers each push with one byte. docs/transports.md says why it cannot be none.
enum PushBenchmark {
  private static let count: Int = 100_000
  private static let devices: Int = 100
  private static let payload: String = #"{"aps":{"alert":"A new story is out","badge":1},"story":7}"#

  static func run() async throws {
    let server = try await ExternalServer.nghttpd()
    try await PushServer.makeKey(in: server.folder)
    for number in 0..<devices { try server.folder.write("www/3/device/" + PushServer.token(number, fate: 0), " ") }
    let arguments = [server.url("https").absoluteString, server.folder.url.path]
    // As long as a real provider token.
    let headers = ["authorization: bearer " + String(repeating: "x", count: 186), "apns-topic: com.example.news"]
    let peer = CClient(
      width: 100, authority: server.authority, headers: headers + ["apns-push-type: alert", "Content-Type:"],
      body: payload)
    try await Comparison(title: "\(count) pushes, 100 in flight", unit: "Pushes", rounds: 3).run([
      .init(name: "Tideover") {
        try await fanOut(arguments)
        return count
      },
      .init(name: "C") {
        try await peer.run(arguments[0] + "/3/device/", count: count, variants: devices, size: 1).count
      },
    ])
    let peak = try await Isolated.measure("push", arguments[0], arguments[1]).peakMegabytes
    print(String(format: "\nAlone in a process, the fan-out peaks at %.0f MB.", peak))
    withExtendedLifetime(server) {}
  }

  static func fanOut(_ arguments: [String]) async throws {
    let folder = URL(fileURLWithPath: arguments[1])
    let pem = try String(contentsOf: folder.appendingPathComponent("key.p8"), encoding: .utf8)
    let key = try ProviderKey(pem: pem, keyID: "KEY1234567", teamID: "TEAM123456")
    let sender = PushSender(key: key, server: .custom(URL(string: arguments[0]) ?? folder)) {
      $0.transportOptions.authorityFile = folder.appendingPathComponent("ca.pem")
    }
    let tokens = try (0..<devices).map { try DeviceToken(PushServer.token($0, fate: 0)) }
    let push = try Push(json: Data(payload.utf8), topic: "com.example.news")
    try await sender.send(push, to: (0..<count).lazy.map { tokens[$0 % devices] }) {
      guard $0.isAccepted else { throw TestFailure("a push was not accepted: \($0)") }
    }
  }
}
#endif
