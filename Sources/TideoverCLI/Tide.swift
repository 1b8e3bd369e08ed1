import Foundation
import Tideover

@main
enum Tide {
  static let subcommands: [Subcommand] =
    [.demo, .send, .batch] + Subcommand.outbox + [
      .download, .image, .events, .socket, .login, .logout, .watch, .browse, .advertise, .push,
    ]

  static func main() async {
    // A reader that goes away must not kill the process while a write is in flight.
    signal(SIGPIPE, SIG_IGN)
    do {
      let status = try await run(Array(CommandLine.arguments.dropFirst()))
      exit(Console.didLoseOutput ? max(status, .failed).rawValue : status.rawValue)
    } catch {
      Console.note("tide: \(error)")
      exit(error is UsageError ? ExitStatus.badUsage.rawValue : ExitStatus.failed.rawValue)
    }
  }

  private static func run(_ words: [String]) async throws -> ExitStatus {
    var arguments = try Arguments(words, flags: subcommands.flatMap(\.flags) + [.help, .version])
    if arguments.has(.version), arguments.operands.isEmpty {
      Console.output("tide \(TideoverVersion.library) (\(TideoverVersion.transport))")
      return .succeeded
    }
    let asksForHelp = arguments.has(.help) || arguments.operands.first == "help"
    if arguments.operands.first == "help" { arguments.operands.removeFirst() }
    guard let subcommand = subcommands.first(where: { arguments.operands.starts(with: $0.words) }) else {
      let group = subcommands.filter { $0.words.first == arguments.operands.first }
      if asksForHelp, arguments.operands.isEmpty || !group.isEmpty {
        Console.output(Subcommand.overview(of: group.isEmpty ? subcommands : group))
        return .succeeded
      }
      let problem = arguments.operands.isEmpty ? "no command given" : "unknown command"
      throw UsageError("\(problem)\n\n" + Subcommand.overview(of: group.isEmpty ? subcommands : group))
    }
    guard !asksForHelp else {
      Console.output(subcommand.help)
      return .succeeded
    }
    arguments.operands.removeFirst(subcommand.words.count)
    try subcommand.check(arguments)
    return try await subcommand.run(arguments)
  }
}

/// The process's exit code. A worse outcome is a greater one.
enum ExitStatus: Int32, Comparable {
  case succeeded
  case failed
  case badUsage
  case unknown

  static func < (lhs: ExitStatus, rhs: ExitStatus) -> Bool { lhs.rawValue < rhs.rawValue }
}

/// Bad usage or input, found before anything was sent or changed.
struct UsageError: Error, CustomStringConvertible {
  let description: String

  init(_ description: String) { self.description = description }

  /// Runs `body`, and reports whatever it throws as bad input at `place`.
  static func blaming<Value>(_ place: String, _ body: () throws -> Value) throws -> Value {
    do { return try body() } catch { throw UsageError((place.isEmpty ? "" : place + ": ") + error.explanation) }
  }
}
