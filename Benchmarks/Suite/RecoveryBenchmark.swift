#if os(Linux)
import Foundation
import TestSupport
import Tideover
import TideoverSupport

/// The time from a fault to the next success, with default settings, beside a `curl` that starts after the fault.
enum RecoveryBenchmark {
  private enum Fault: String, CaseIterable {
    case addressChange = "The address changes"
    case silence = "Connections go silent"
    case linkReturn = "The link returns"
  }

  private static let rounds: Int = 5
  private static let readCount: Int = 8
  private static let marker: String = "TIDEOVER_ON_PHONE"

  static func run() async throws {
    guard ProcessInfo.processInfo.environment[marker] != nil else {
      let command = ["\(marker)=1"] + PhoneNetwork.isolating + [Isolated.program, "recovery"]
      return print(try await Child.output(of: command, within: .seconds(900)), terminator: "")
    }
    print("\nFrom a fault to the next success\n\n| Fault | Protocol | Tideover | Range | A fresh curl | Ratio |")
    print("|---|---|---|---|---|---|")
    for fault in Fault.allCases {
      for route in PhoneNetwork.Route.secure {
        var samples: [(own: Double, curl: Double)] = []
        for _ in 0..<rounds { samples.append(try await PhoneNetwork.with { try await measure(fault, route, on: $0) }) }
        let own = samples.map(\.own).sorted()
        let figures = String(
          format: "%.3f s | %.3f to %.3f | %.3f s | %.3g", own.median, own[0], own[rounds - 1],
          samples.map(\.curl).median, samples.map { $0.own / $0.curl }.median)
        print("| \(fault.rawValue) | \(route == .http2 ? "HTTP/2" : "HTTP/1.1") | \(figures) |")
      }
    }
  }

  /// Both times start before the command that causes the fault, and so include it.
  private static func measure(_ fault: Fault, _ route: PhoneNetwork.Route, on phone: PhoneNetwork) async throws
    -> (own: Double, curl: Double)
  {
    let queue = phone.makeQueue(route)
    let reads = queue.submit(readCount) { .get("/held/\($0)") }
    try await phone.waitForRequests(readCount)
    if fault == .linkReturn {
      try await phone.disconnect()
      // Long enough for the pause between probes to have reached its longest.
      try await Task.sleep(for: .seconds(5))
    }
    let firstSuccess = Promise<ContinuousClock.Instant>()
    for read in reads { read.promise.whenResolved { firstSuccess.resolve($0.map { _ in .now }) } }

    let start = ContinuousClock.now
    switch fault {
    case .addressChange: try await phone.changeAddress()
    case .silence: try await phone.forgetConnections()
    case .linkReturn: try await phone.connect()
    }
    try phone.releaseReplies()
    try await Child.output(
      of: [
        "curl", "-sSf", "--noproxy", "*", "-m", "10", "--cacert", phone.authority.path, route.url?.absoluteString ?? "",
      ])
    let curl = ContinuousClock.now - start
    try await reads.allSucceed()
    return (try await (firstSuccess.value - start).seconds, curl.seconds)
  }
}
#endif
