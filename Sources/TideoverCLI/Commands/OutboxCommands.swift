import Foundation
import Tideover
import TideoverOutbox

extension Flag {
  static let applied: Flag = Flag(name: "--applied", help: "The write did happen")
  static let notApplied: Flag = Flag(name: "--not-applied", help: "The write did not happen, so send it again")
}

extension Subcommand {
  static let outbox: [Subcommand] = [add, run, list, resolve, retry, discard, prune]

  private static let add: Subcommand = Subcommand(
    name: "outbox add", operands: ["STORE", "FILE"],
    summary: "Store a commands file (- for standard input); print each id",
    flags: [.base] + Flag.network, notes: CommandsFile.format
  ) { arguments in
    let entries = try CommandsFile.read(arguments.operands[1], base: arguments.url(.base))
    if arguments.has(.envelope) { Console.note("tide: --envelope is not stored; give it to outbox run.") }
    var seen: [String: (line: Int, call: StoredCall, lane: String?)] = [:]
    let items = try entries.map { entry in
      let call = try UsageError.blaming("line \(entry.line)") { try StoredCall(entry.call, arguments) }
      if let id = entry.id, let earlier = seen.updateValue((entry.line, call, entry.lane), forKey: id),
        (earlier.call, earlier.lane) != (call, entry.lane)
      {
        throw UsageError("line \(entry.line): the id \(id.debugDescription) is already used on line \(earlier.line)")
      }
      return OutboxItem(call, id: entry.id, lane: entry.lane)
    }
    let ids = items.map(\.id)
    let client = try await Client(
      arguments, origins: Set(entries.compactMap(\.call.request.origin)), manner: Client.Manner(stopsOnInterrupt: false)
    )
    return try await withOutbox(arguments, queue: client.queue, creates: true) { outbox in
      do { try await outbox.enqueue(items) } catch let failure as CommandFailure where failure.kind == .entryConflict {
        let line = zip(entries, ids).first { failure.message.contains($1.debugDescription) }?.0.line
        throw UsageError("line \(line ?? 1): \(failure.message)")
      }
      if !ids.isEmpty { Console.output(ids.joined(separator: "\n")) }
      await client.finish()
      return .succeeded
    }
  }

  private static let run: Subcommand = Subcommand(
    name: "outbox run", operands: ["STORE"], summary: "Send what is pending; print one result line each",
    flags: [.base] + Flag.network, run: sendPending)

  private static let list: Subcommand = Subcommand(
    name: "outbox list", operands: ["STORE"], summary: "Print each entry's id and state"
  ) { arguments in
    try await withOutbox(arguments) { outbox in
      try await outbox.visit { entry in
        let line = [
          "id": entry.id, "state": "\(entry.state)", "lane": entry.lane, "message": entry.failure?.explanation,
        ]
        Console.output(json: line.compactMapValues { $0 })
      }
      return .succeeded
    }
  }

  private static let resolve: Subcommand = Subcommand(
    name: "outbox resolve", operands: ["STORE", "ID"], summary: "Settle an unknown entry",
    flags: [.applied, .notApplied]
  ) { arguments in
    guard arguments.has(.applied) != arguments.has(.notApplied) else {
      throw UsageError("give either --applied or --not-applied")
    }
    return try await change(arguments) { try await $0.resolve($1, wasApplied: arguments.has(.applied)) }
  }

  private static let retry: Subcommand = Subcommand(
    name: "outbox retry", operands: ["STORE", "ID"], summary: "Make a failed entry pending again"
  ) { try await change($0) { try await $0.retry($1) } }

  private static let discard: Subcommand = Subcommand(
    name: "outbox discard", operands: ["STORE", "ID"], summary: "Remove one entry, in any state"
  ) { arguments in
    try await change(arguments) { outbox, id in
      if try await outbox.discard(id).isInDoubt { Console.note("tide: \(id) may have been applied.") }
    }
  }

  private static let prune: Subcommand = Subcommand(
    name: "outbox prune", operands: ["STORE"], summary: "Remove succeeded and failed entries; print each id"
  ) { arguments in
    try await withOutbox(arguments) { outbox in
      try await outbox.visitPages(in: [.succeeded, .failed]) { page in
        // Together, they share commits.
        try await withThrowingTaskGroup(of: OutboxEntry.self) { group in
          for entry in page { group.addTask { try await outbox.discard(entry.id) } }
          for try await entry in group { Console.output(entry.id) }
        }
      }
      return .succeeded
    }
  }

  private static func change(_ arguments: Arguments, _ body: (Outbox, String) async throws -> Void) async throws
    -> ExitStatus
  {
    try await withOutbox(arguments) { outbox in
      try await body(outbox, arguments.operands[1])
      return .succeeded
    }
  }

  /// Opens the store that the first operand names. A failure that escapes `body` has changed nothing.
  static func withOutbox(
    _ arguments: Arguments, queue: CommandQueue = CommandQueue(), creates: Bool = false,
    _ body: (Outbox) async throws -> ExitStatus
  ) async throws -> ExitStatus {
    let path = arguments.operands[0]
    guard creates || access(path, F_OK) == 0 else { throw Arguments.cannot("open", path) }
    do {
      let outbox = try await Outbox(at: URL(fileURLWithPath: path), queue: queue, kinds: [StoredCall.self]) {
        $0.sendsAutomatically = false
      }
      let result: Result<ExitStatus, any Error>
      do { result = .success(try await body(outbox)) } catch { result = .failure(error) }
      await outbox.close()
      return try result.get()
    } catch let failure as CommandFailure {
      throw UsageError(failure.explanation)
    }
  }
}

extension Outbox {
  /// An entry holds its command, whose body may take a megabyte or more.
  private static let pageSize: Int = 32

  /// Visits every account's entries, without holding them all in memory.
  func visit(
    in states: Set<OutboxEntry.State> = [.pending, .succeeded, .failed, .unknown], _ body: (OutboxEntry) -> Void
  ) async throws {
    try await visitPages(in: states) { $0.forEach(body) }
  }

  func visitPages(in states: Set<OutboxEntry.State>, _ body: ([OutboxEntry]) async throws -> Void) async throws {
    var last: OutboxEntry?
    repeat {
      let page = try await entries(in: states, ofAllAccounts: true, after: last, limit: Self.pageSize)
      try await body(page)
      last = page.last
    } while last != nil
  }
}
