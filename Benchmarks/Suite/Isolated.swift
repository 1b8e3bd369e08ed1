#if os(Linux)
import Foundation
import TestSupport
import Tideover

/// Runs one job in a process of its own, since peak memory can only be measured for a whole process.
enum Isolated {
  struct Figures: Codable {
    var seconds: Double
    var peakMegabytes: Double
    /// How much the job added to the peak.
    var addedMegabytes: Double
  }

  private static let jobs: [String: @Sendable ([String]) async throws -> Void] = [
    "burst": ScaleBenchmark.burst, "drain": OutboxBenchmark.drain, "faults": Soak.serveFaults,
    "park": ScaleBenchmark.park, "push": PushBenchmark.fanOut, "transfer": TransferBenchmark.transfer,
    "wait": ScaleBenchmark.wait,
  ]

  static let program: String = (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe")) ?? ""

  static func measure(_ job: String, _ arguments: String...) async throws -> Figures {
    let output = try await Child.output(of: [program, "--isolated", job] + arguments, within: .seconds(900))
    return try JSONDecoder().decode(Figures.self, from: Data(output.utf8))
  }

  /// In the child process, runs the job, prints its figures and exits.
  static func runIfAsked() async throws {
    let arguments = Array(CommandLine.arguments.dropFirst())
    guard arguments.count > 1, arguments[0] == "--isolated", let job = jobs[arguments[1]] else { return }
    let start = ContinuousClock.now
    let before = try peakMegabytes()
    try await job(Array(arguments.dropFirst(2)))
    let peak = try peakMegabytes()
    let figures = Figures(
      seconds: (ContinuousClock.now - start).seconds, peakMegabytes: peak, addedMegabytes: peak - before)
    print(String(decoding: try JSONEncoder().encode(figures), as: UTF8.self))
    exit(0)
  }

  private static func peakMegabytes() throws -> Double {
    let line = try String(contentsOfFile: "/proc/self/status", encoding: .utf8).split(separator: "\n").first {
      $0.hasPrefix("VmHWM")
    }
    guard let kilobytes = line.flatMap({ Double($0.filter(\.isNumber)) }) else { throw TestFailure("no VmHWM") }
    return kilobytes / 1024
  }
}
#endif
