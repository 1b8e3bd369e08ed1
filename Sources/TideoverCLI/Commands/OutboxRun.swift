import Foundation
import Tideover
import TideoverOutbox

extension Subcommand {
  /// `outbox run`.
  static func sendPending(_ arguments: Arguments) async throws -> ExitStatus {
    if arguments.has(.keyed) { Console.note("tide: --keyed counts only when entries are added.") }
    var origins: Set<Origin> = []
    if arguments.has(.credentials) {
      _ = try await withOutbox(arguments) { outbox in
        try await outbox.visit(in: [.pending]) { entry in
          if let origin = entry.command(as: StoredCall.self)?.request.origin { origins.insert(origin) }
        }
        return .succeeded
      }
    }
    let client = try await Client(arguments, origins: origins, manner: Client.Manner(stopsOnInterrupt: false))
    return try await withOutbox(arguments, queue: client.queue) { outbox in
      var reported: Set<String> = []
      try await outbox.visit(in: [.unknown]) { reported.insert($0.id) }
      let printing = Task { [results = outbox.results] in await print(results) }
      let sending = Task { try await outbox.drain() }
      client.onInterrupt(sending.cancel)
      let deadline = client.timeLeft.map(sending.cancel(after:))
      let result = await sending.result
      deadline?.cancel()
      printing.cancel()
      let printed = await printing.value
      var status = printed.status
      reported.formUnion(printed.unknown)
      await client.finish()
      do {
        if case .failure(let error) = result, !(error is CancellationError) { status = max(status, error.report()) }
        return max(status, try await leftovers(in: outbox, reported: reported))
      } catch {
        return max(status, error.report())
      }
    }
  }

  /// Returns the exit status for what it printed, and the ids of the unknown entries among that.
  private static func print(_ results: AsyncStream<OutboxEntry>) async -> (status: ExitStatus, unknown: [String]) {
    var status = ExitStatus.succeeded
    var unknown: [String] = []
    var count = 0
    for await entry in results where entry.state != .pending {
      let result: Result<HTTPResponse, any Error> =
        entry.failure.map { .failure($0) } ?? .success(entry.response ?? HTTPResponse(status: 204))
      let line = ResultLine(id: entry.id, result, attempts: entry.attempts)
      status = max(status, line.outcome.exitStatus)
      if entry.state == .unknown { unknown.append(entry.id) }
      count = count + 1
      Console.progress("\(count) done")
      Console.output(json: line)
    }
    return (status, unknown)
  }

  /// Says what is still unfinished, and returns the exit status for it.
  ///
  /// `reported` names the unknown entries that have had their line, in this run or an earlier one.
  private static func leftovers(in outbox: Outbox, reported: Set<String>) async throws -> ExitStatus {
    var pending = 0
    var unknown = 0
    var inDoubt = 0
    var reason: String?
    try await outbox.visit(in: [.pending, .unknown]) { entry in
      if entry.state == .pending {
        pending += 1
        reason = reason ?? entry.failure?.explanation
        if entry.isInDoubt { inDoubt += 1 }
      } else {
        unknown += 1
      }
      // The store could not take its result, so this line is the only record of it.
      if entry.isInDoubt, let failure = entry.failure, failure.kind == .storage, !reported.contains(entry.id) {
        Console.output(json: ResultLine(id: entry.id, .failure(failure), attempts: entry.attempts))
      }
    }
    if pending > 0 { Console.note("tide: \(pending) still pending. \(reason ?? "")") }
    if inDoubt > 0 { Console.note("tide: \(inDoubt) of those may have been applied.") }
    if unknown > 0 { Console.note("tide: \(unknown) unknown; settle each with tide outbox resolve.") }
    return inDoubt + unknown > 0 ? .unknown : pending > 0 ? .failed : .succeeded
  }
}
