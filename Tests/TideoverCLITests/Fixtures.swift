import Foundation
import TestSupport
import Tideover
import TideoverSupport

/// The `tide` that was built beside these tests.
let tidePath: String = Bundle.main.bundleURL.appendingPathComponent("tide").path

@discardableResult
func tide(_ arguments: String..., input: String = "") async throws -> Child {
  try await Child.run([tidePath] + arguments, input: Data(input.utf8))
}

struct Line: Decodable {
  var id: String?
  var outcome: String?
  var state: String?
  var layer: String?
  var status: Int?
  var attempts: Int?
  var message: String?
  var body: String?
}

extension Child {
  /// The JSON lines on standard output, by id.
  func lines() throws -> [String: Line] {
    let lines = try output.split(separator: "\n").map { try JSONDecoder().decode(Line.self, from: Data($0.utf8)) }
    return try Dictionary(lines.map { ($0.id ?? "", $0) }) { _, _ in throw TestFailure("an id was printed twice") }
  }
}

#if os(Linux)
/// Runs a shell script, with `$TIDE` set, in a private network that has only loopback.
func inPrivateNetwork(_ script: String) async throws -> String {
  try await Child.output(
    of: ["TIDE=\(tidePath)"] + PhoneNetwork.isolating + ["bash", "-ec", "ip link set lo up\n" + script])
}

/// A pseudo-terminal for a child's standard input and standard error.
final class Terminal: Sendable {
  let path: String

  private let descriptor: Int32
  private let seen: Locked<[UInt8]> = Locked([])

  init() throws {
    descriptor = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)
    var number: Int32 = 0
    // TIOCSPTLCK and TIOCGPTN.
    guard ioctl(descriptor, 0x4004_5431, &number) == 0, ioctl(descriptor, 0x8004_5430, &number) == 0 else {
      throw TestFailure("no pseudo-terminal")
    }
    path = "/dev/pts/\(number)"
  }

  deinit { close(descriptor) }

  var screen: String {
    seen.withLock { seen in
      var buffer = [UInt8](repeating: 0, count: 4096)
      while case let count = read(descriptor, &buffer, buffer.count), count > 0 { seen += buffer[..<count] }
      return String(decoding: seen, as: UTF8.self)
    }
  }

  func count(of text: String) -> Int { screen.components(separatedBy: text).count - 1 }

  /// Waits until `prompt` has been shown `times` times, and types a line.
  func type(_ line: String, after prompt: String, times: Int = 1) async throws {
    try await eventually { count(of: prompt) >= times }
    _ = write(descriptor, line + "\n", line.utf8.count + 1)
  }
}
#endif
