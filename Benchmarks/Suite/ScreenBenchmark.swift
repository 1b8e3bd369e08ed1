#if os(Linux)
import Foundation
import TestSupport
import Tideover
import TideoverOutbox
import TideoverTesting
import TideoverUI

/// What one update of a long list with many waiting writes costs the main actor.
@MainActor
enum ScreenBenchmark {
  private struct Note: Codable, Sendable, Identifiable {
    let id: Int
    var text: String
  }

  private struct Edit: DurableCommand {
    typealias Output = Note
    static let kind: String = "edit"

    let note: EntryReference<Note>
    let text: String

    var options: CommandOptions { CommandOptions(topics: ["notes"]) }

    func makeRequest(using coder: Coder) throws -> HTTPRequest { HTTPRequest(.put, "/notes/\(try note.output.id)") }
  }

  private static let rounds: Int = 101
  private static let flag: String = "--screens"

  static func run() async throws {
    print("\nThe main thread's CPU time for one update: the median of \(rounds), and the 90th percentile\n")
    print(
      "| Rows | Waiting writes | A write | A refresh | Decoding the list there | Nothing |\n|---|---|---|---|---|---|")
    print(try await Child.output(of: [CommandLine.arguments[0], flag]), terminator: "")
  }

  /// Call it before the first `await`. After that, Linux runs the main actor on any thread, and not on one as iOS does.
  static func measureIfAsked() {
    guard CommandLine.arguments.last == flag else { return }
    Task {
      do { for scale in [1, 10] { try await measure(rows: 1000 * scale, writes: 100 * scale) } } catch {
        print(error)
        exit(1)
      }
      exit(0)
    }
    RunLoop.main.run()
  }

  private static func measure(rows count: Int, writes: Int) async throws {
    let body = try JSONEncoder().encode(
      (0..<count).map { Note(id: $0, text: "A note with some words in it, number \($0)") })
    let queue = CommandQueue(baseURL: Harness.baseURL) {
      $0.transport = ScriptedTransport { _ in HTTPResponse(status: 200, body: body) }
    }
    let outbox = try await Outbox.inMemory(queue: queue, kinds: [Edit.self]) { @Sendable in
      $0.sendsAutomatically = false
    }
    let notes = Request<[Note]>.get("/notes").with { $0.topics = ["notes"] }
    let list = Loadable(pages: .linked(notes), on: outbox) { rows, write in
      if let edit = write as? Edit { rows.edit(edit.note) { $0.text = edit.text } }
    }
    await list.refresh()
    let ids = stride(from: 0, to: count, by: count / writes).compactMap { list.value?[$0].id }
    for id in ids { try await list.edit(id) { Edit(note: $0, text: "Changed") } }

    // Each takes the place of a waiting edit, so their number stays the same.
    let write = try await time { round in
      try await list.edit(ids[round * 7 % writes]) { Edit(note: $0, text: "\(round)") }
    }
    let refresh = try await time { _ in await list.refresh() }
    let decoding = try await time { _ in _ = try JSONDecoder().decode([Note].self, from: body) }
    guard list.value?.count == count, list.value?.count(where: { $0.status == .waiting }) == writes else {
      throw TestFailure("the list is not as it should be")
    }
    print("| \(count) | \(writes) | \(write) | \(refresh) | \(decoding) | \(try await time { _ in }) |")
  }

  /// It counts everything that the main thread does from the call until all that follows from it is over.
  private static func time(_ update: @MainActor (Int) async throws -> Void) async throws -> String {
    var times: [Double] = []
    for round in 0..<rounds {
      let start = try mainThreadMilliseconds()
      try await update(round)
      try await Task.sleep(for: .milliseconds(20))
      times.append(try mainThreadMilliseconds() - start)
    }
    return String(format: "%.2f ms (%.2f)", times.median, times.sorted()[rounds * 9 / 10])
  }

  private static func mainThreadMilliseconds() throws -> Double {
    guard Thread.isMainThread else { throw TestFailure("the main actor has left the main thread") }
    var time = timespec()
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time)
    return Double(time.tv_sec) * 1e3 + Double(time.tv_nsec) / 1e6
  }
}
#endif
