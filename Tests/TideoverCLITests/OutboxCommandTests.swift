#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSQLite
import TideoverSupport
import TideoverTesting

@testable import TideoverOutbox

struct OutboxCommandTests {
  private let folder: Folder
  private var store: String { folder["store"].path }

  init() throws { folder = try Folder() }

  private func transfers(_ count: Int) -> String {
    (0..<count).map { #"{"id":"t\#($0)","url":"/t\#($0)","json":\#($0)}"# + "\n" }.joined()
  }

  private func states() async throws -> [String: String?] {
    try await tide("outbox", "list", store).lines().mapValues(\.state)
  }

  private func changeStore(_ sql: String) throws {
    let format = Schema.format(attachments: Attachments(folder: folder["unused"], writer: "test"))
    try Database(folder["store"], format: format, isDurable: true).script(sql)
  }

  @Test(arguments: [false, true])
  func killingTheSenderDoublesAndLosesNothing(isKeyed: Bool) async throws {
    let ledger = Locked<[String]>([])
    let keys = Locked<Set<String>>([])
    let received = Locked(0)
    let stallsFrom = Locked(0)
    let server = try LoopbackServer { request in
      let isNew = request.headers["Idempotency-Key"].map { key in keys.withLock { $0.insert(key).inserted } } ?? true
      if isNew { ledger.append(String(request.path.dropFirst())) }
      return stallsFrom.current <= received.increment() ? .stall : .respond(.ok)
    }
    let add = [tidePath, "outbox", "add", store, "-", "--base", "\(server.url)"] + (isKeyed ? ["--keyed"] : [])
    #expect(try await Child.run(add, input: Data(transfers(200).utf8)).status == 0)
    for _ in 0..<5 {
      stallsFrom.exchange(received.current + 20)
      let sender = try Child([tidePath, "outbox", "run", store, "--concurrency", "4", "--timeout", "3600"])
      try await eventually { received.current >= stallsFrom.current }
      sender.send(SIGKILL)
      try await sender.finished()
    }
    stallsFrom.exchange(.max)
    let status = try await tide("outbox", "run", store).status
    let states = try await states()
    let applied = ledger.current
    let unknown = states.values.count { $0 == "unknown" }
    #expect(Set(applied).count == applied.count)
    #expect(states.count == 200)
    #expect(states.allSatisfy { id, state in state == "unknown" || (state == "succeeded" && applied.contains(id)) })
    #expect(
      isKeyed ? unknown == 0 && status == 0 : (5...40).contains(unknown) && status == 3, "\(unknown), \(status as Any)")
  }

  @Test func listingWhileAnotherProcessSendsLeavesItsEntriesAlone() async throws {
    let server = try LoopbackServer { _ in .stall }
    try await tide("outbox", "add", store, "-", "--base", "\(server.url)", input: transfers(1))
    let sender = try Child([tidePath, "outbox", "run", store, "--timeout", "3600"])
    try await eventually { server.requests.count == 1 }
    #expect(try await states() == ["t0": "pending"])
    #expect(try await tide("outbox", "run", store, "--deadline", "0.5").status == 1 && server.requests.count == 1)
    sender.send(SIGKILL)
    try await sender.finished()
    #expect(try await states() == ["t0": "unknown"])
  }

  @Test func aSuspendedSenderLosesWhatItHasNotStartedAndKeepsWhatIsInFlight() async throws {
    let server = try LoopbackServer { $0.path == "/t0" ? .stall : .respond(.ok) }
    try await tide("outbox", "add", store, "-", "--base", "\(server.url)", input: transfers(20))
    let app = try Child([tidePath, "outbox", "run", store, "--concurrency", "1", "--timeout", "3600"])
    try await eventually { server.requests.count == 1 }
    app.send(SIGSTOP)
    #expect(try await tide("outbox", "run", store).lines().count == 19)
    #expect(try await states().filter { $0.value != "succeeded" } == ["t0": "pending"])

    app.send(SIGCONT)
    try await tide("outbox", "add", store, "-", input: #"{"id":"late","url":"\#(server.url)/late"}"#)
    app.send(SIGINT)
    try await app.finished()
    #expect(try await states()["t0"] == "unknown")
    #expect(server.requests.map(\.path).filter { $0 != "/late" }.sorted() == (0..<20).map { "/t\($0)" }.sorted())
  }

  /// A limit on the size of files stands in for the disk. `blocks` moves the moment at which it is reached.
  @Test(arguments: [200, 230, 270, 330, 400])
  func whenTheDiskFillsEveryWriteThatLandedIsReported(blocks: Int) async throws {
    let server = try LoopbackServer { _ in .respond(.json("[" + String(repeating: "0,", count: 1000) + "0]")) }
    try await tide("outbox", "add", store, "-", "--base", "\(server.url)", input: transfers(100))
    let limited = #"trap '' XFSZ; ulimit -f \#(blocks); exec "$0" outbox run "$1" --concurrency 4"#
    let run = try await Child.run(["/bin/sh", "-c", limited, tidePath, store])
    let landed = Set(server.requests.map { String($0.path.dropFirst()) })
    let outcomes = try run.lines().mapValues(\.outcome)
    try #require((1..<100).contains(landed.count), "\(run.errors)")
    #expect(landed.allSatisfy { outcomes[$0] == "succeeded" || outcomes[$0] == "unknown" }, "\(run.output)")
    #expect(run.errors.contains("disk is full"))
    #expect(run.status == (outcomes.values.contains("unknown") ? 3 : 1))

    try await tide("outbox", "run", store)
    #expect(Set(server.requests.map(\.path)).count == server.requests.count)
    #expect(try await states().values.allSatisfy { $0 == "succeeded" || $0 == "unknown" })
  }

  /// The disk can fill between two commits: the one that notes a failed attempt, and the one that ends its run.
  @Test func aDoubtfulWriteIsReportedOnceIfTheStoreRefusesOnlyItsResult() async throws {
    let server = try LoopbackServer { _ in .drop }
    try await tide("outbox", "add", store, "-", "--base", "\(server.url)", input: transfers(1))
    try changeStore(
      """
      CREATE TRIGGER no_room BEFORE UPDATE OF turn ON entry WHEN NEW.turn = 0
      BEGIN SELECT RAISE(ABORT, 'no room'); END
      """)
    let run = try await tide("outbox", "run", store)
    #expect(try run.lines().mapValues(\.outcome) == ["t0": "unknown"])
    #expect(run.output.split(separator: "\n").count == 1 && run.output.contains("no room"))
    #expect(run.status == 3)

    try changeStore("DROP TRIGGER no_room")
    let next = try await tide("outbox", "run", store)
    #expect(next.output == "" && next.status == 3)
    #expect(server.requests.count == 1)
  }

  @Test func entriesAreResolvedRetriedAndPruned() async throws {
    let server = try LoopbackServer { $0.path == "/t0" ? .drop : .respond(.status($0.path == "/t1" ? 400 : 201)) }
    for _ in 0..<2 {
      #expect(
        try await tide("outbox", "add", store, "-", "--base", "\(server.url)", input: transfers(3)).output
          == "t0\nt1\nt2\n")
    }
    let conflict = try await tide(
      "outbox", "add", store, "-", input: #"{"url":"http://127.0.0.1/new"}\#n{"id":"t1","url":"http://127.0.0.1/"}"#)
    #expect(conflict.status == 2)
    #expect(conflict.errors.contains("line 2"))
    #expect(conflict.output.isEmpty)
    let run = try await tide("outbox", "run", store)
    #expect(
      try run.status == 3 && run.lines().mapValues(\.outcome) == ["t0": "unknown", "t1": "failed", "t2": "succeeded"])
    #expect(try await tide("outbox", "resolve", store, "t2", "--applied").status == 2)
    #expect(try await tide("outbox", "retry", store, "t1").status == 0)
    #expect(try await tide("outbox", "prune", store).output == "t2\n")
    #expect(try await tide("outbox", "resolve", store, "t0", "--applied").status == 0)
    #expect(try await states() == ["t0": "succeeded", "t1": "pending"])
  }

  @Test func aDeadlineLeavesUnsentEntriesPending() async throws {
    let server = try LoopbackServer { _ in .drop }
    server.refuseConnections()
    try await tide("outbox", "add", store, "-", "--base", "\(server.url)", input: transfers(2))
    // On a busy machine the deadline can pass before the first attempt, and that run has no cause to name.
    try await eventually {
      let run = try await tide("outbox", "run", store, "--deadline", "1")
      try #require(run.status == 1)
      return run.errors.contains("2 still pending. The server refused")
    }
    #expect(try await states() == ["t0": "pending", "t1": "pending"])
  }

  @Test(.needsNamespaces) func aFullDiskAndAReadOnlyFolderAreNamedAndLoseNothing() async throws {
    try folder.write("few", transfers(2))
    try folder.write("many", transfers(5000))
    let output = try await inPrivateNetwork(
      """
      cd '\(folder.url.path)'; mkdir disk; mount -t tmpfs -o size=300k tmpfs disk
      add() { "$TIDE" outbox add "disk/$1" "$2" --base http://127.0.0.1 2>&1 || echo "exit $?"; }
      add store few; add store many; "$TIDE" outbox list disk/store
      mount -o remount,ro disk; add store many; add new few
      mount -o remount,rw disk; "$TIDE" outbox list disk/store
      """)
    let lines = output.split(separator: "\n")
    #expect(lines.count { $0 == "exit 2" } == 3 && lines.count { $0.contains("pending") } == 4, "\(output)")
    #expect(
      lines.count { $0.contains("disk is full") } == 1 && lines.count { $0.contains("for writing") } == 2, "\(output)")
  }
}
#endif
