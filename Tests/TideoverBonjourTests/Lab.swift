#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSupport

/// A private two-host network with its own Avahi daemon. Multicast happens nowhere else.
enum Lab {
  /// Runs the calling test again, in a process of its own inside a new lab, where this calls `body`.
  static func run(_ test: String = #function, _ body: () async throws -> Void) async throws {
    guard environment["TIDEOVER_IN_LAB"] == nil else { return try await body() }
    let wrapper = ["LAB_IPV6=yes", Folder.project.path + "/Tests/Tools/mdns-lab", "env", "TIDEOVER_IN_LAB=1"]
    try await Child.runTest(
      matching: "NetworkTests/\(test.prefix { $0 != "(" })", under: wrapper, within: .seconds(180))
  }

  /// A command that runs Tests/Python/mdns_peer.py on the other host.
  static func peer(_ arguments: String...) -> [String] {
    onOtherHost + ["/usr/bin/python3", Folder.project.path + "/Tests/Python/mdns_peer.py"] + arguments
  }

  static var onOtherHost: [String] { environment["IN_PEER", default: "false"].components(separatedBy: " ") }

  static func killDaemon() async throws {
    kill(try #require(environment["AVAHI_PID"].flatMap { pid_t($0) }), SIGKILL)
    try await eventually { try await Child.run(["avahi-browse", "-c", "_none._tcp"]).status != 0 }
    unlink("/run/avahi-daemon/pid")
  }

  static func startDaemon() throws -> Child {
    try Child(["avahi-daemon", "-f", "/run/lab/avahi.conf", "--no-drop-root", "--no-chroot", "--no-rlimits"])
  }

  private static let environment: [String: String] = ProcessInfo.processInfo.environment
}
#endif
