#if os(Linux) || os(macOS)
import Foundation
import Tideover
import TideoverSupport

/// A process that a test started. Its whole process group is killed when it is released.
package final class Child: Sendable {
  package let id: pid_t

  private let folder: Folder
  private let exitStatus: Locked<Int32?> = Locked(nil)

  /// `terminal` is the path of a pseudo-terminal to use for standard input and standard error.
  package init(_ command: [String], input: Data = Data(), terminal: String? = nil) throws {
    #if os(Linux)
    try ExternalTools.checkUse(of: command.first ?? "")
    #endif
    folder = try Folder()
    try folder.write("in", input)
    #if os(Linux)
    var actions = posix_spawn_file_actions_t()
    var attributes = posix_spawnattr_t()
    #else
    var actions: posix_spawn_file_actions_t?
    var attributes: posix_spawnattr_t?
    #endif
    posix_spawn_file_actions_init(&actions)
    posix_spawnattr_init(&attributes)
    defer {
      posix_spawn_file_actions_destroy(&actions)
      posix_spawnattr_destroy(&attributes)
    }
    posix_spawn_file_actions_addopen(&actions, 0, terminal ?? folder["in"].path, O_RDWR | O_NOCTTY, 0)
    posix_spawn_file_actions_addopen(&actions, 1, folder["out"].path, O_WRONLY | O_CREAT, 0o600)
    posix_spawn_file_actions_addopen(&actions, 2, terminal ?? folder["err"].path, O_RDWR | O_CREAT | O_NOCTTY, 0o600)
    // Worker threads block signals, and a child would inherit that.
    var signals = sigset_t()
    sigemptyset(&signals)
    posix_spawnattr_setsigmask(&attributes, &signals)
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP))

    var environment = ProcessInfo.processInfo.environment
    environment["PATH", default: "/usr/bin:/bin"] += ":/usr/sbin:/sbin"
    // Another libcurl brings its own OpenSSL, which is meant for the tests and would break the system's tools.
    if environment["TIDEOVER_OTHER_CURL"] != nil { environment["LD_LIBRARY_PATH"] = nil }
    let arguments = (["env"] + command).map { strdup($0) } + [nil]
    let variables = environment.map { strdup("\($0)=\($1)") } + [nil]
    defer { for pointer in arguments + variables { free(pointer) } }
    var id: pid_t = 0
    guard posix_spawn(&id, "/usr/bin/env", &actions, &attributes, arguments, variables) == 0 else {
      throw TestFailure("cannot start \(command)")
    }
    self.id = id
  }

  deinit {
    guard status == nil else { return }
    kill(-id, SIGKILL)
    waitpid(id, nil, 0)
  }

  /// Runs a command to its end.
  @discardableResult
  package static func run(_ command: [String], input: Data = Data(), within limit: Duration = .seconds(90)) async throws
    -> Child
  {
    try await Child(command, input: input).finished(within: limit)
  }

  /// Runs a command that must succeed, and returns its output.
  @discardableResult
  package static func output(of command: [String], within limit: Duration = .seconds(90)) async throws -> String {
    let child = try await run(command, within: limit)
    guard child.status == 0 else { throw TestFailure("\(command) failed: \(child.errors)\(child.output)") }
    return child.output
  }

  #if os(Linux)
  /// Runs one test of this program again, in a process that `wrapper` starts. It must be found, and pass.
  package static func runTest(matching filter: String, under wrapper: [String], within limit: Duration) async throws {
    let program = try FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe")
    let command = wrapper + [program, "--testing-library", "swift-testing", "--filter", filter]
    let child = try await run(command, within: limit)
    let report = child.output + child.errors
    guard child.status == 0, report.contains("Test run with 1 test") else { throw TestFailure(report) }
  }
  #endif

  /// The exit code, or minus the signal; nil while it runs.
  package var status: Int32? {
    exitStatus.withLock { status in
      var raw: Int32 = 0
      if status == nil, waitpid(id, &raw, WNOHANG) == id { status = raw & 0x7F == 0 ? raw >> 8 & 0xFF : -(raw & 0x7F) }
      return status
    }
  }

  package var output: String { folder.text("out") }
  package var errors: String { folder.text("err") }

  package func send(_ signal: Int32) { if status == nil { kill(id, signal) } }

  @discardableResult
  package func finished(within limit: Duration = .seconds(90)) async throws -> Child {
    try await eventually(within: limit) { status != nil }
    return self
  }
}
#endif
