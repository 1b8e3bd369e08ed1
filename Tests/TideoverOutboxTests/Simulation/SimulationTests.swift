import Foundation
import TestSupport
import Testing
import TideoverSQLite
import TideoverSupport

@testable import TideoverOutbox

struct SimulationTests {
  private static func setting(_ name: String) -> UInt64? {
    ProcessInfo.processInfo.environment[name].flatMap { UInt64($0) }
  }

  /// Returns how often each kind of event happened.
  private static func run(_ seeds: StrideTo<UInt64>) throws -> [String: Int] {
    let unused = Attachments(folder: FileManager.default.temporaryDirectory, writer: "")
    let database = try Database(nil, format: Schema.format(attachments: unused), isDurable: false)
    var totals: [String: Int] = [:]
    for seed in seeds {
      try database.script("DELETE FROM entry; DELETE FROM content; DELETE FROM dependency; DELETE FROM result")
      let world = World(seed: seed, table: EntryTable(database: database))
      do { try world.run() } catch {
        throw TestFailure(
          "Seed \(seed) at \(world.now) s: \(error). Repeat it with: make simulate SEEDS=1 FIRST_SEED=\(seed)")
      }
      totals.merge(world.tally, uniquingKeysWith: +)
    }
    return totals
  }

  /// Two shards, so that a long run can use two cores.
  @Test(arguments: [0, 1] as [UInt64])
  func everySeedKeepsTheRules(shard: UInt64) async throws {
    let first = Self.setting("TIDEOVER_FIRST_SEED") ?? 0
    let count = Self.setting("TIDEOVER_SEEDS") ?? 2000
    let seeds = stride(from: first + shard, to: first + count, by: 2)
    // It computes for many seconds. On Swift's own few threads, every step of every other test would wait for a seed.
    let totals = try await onBlockingThread(DispatchQueue(label: "simulation")) { try Self.run(seeds) }
    // A simulation in which nothing goes wrong would prove nothing.
    let events: [[String]] = [
      [
        "crash", "switch", "refresh", "early refresh", "login", "offline", "server", "auth", "uncertain", "unknown",
        "replay",
      ],
      ["suspension", "sleep", "address change", "silence", "slow link", "replay refused"],
      ["OPTIONS", "health check", "slot reclaimed", "shared request", "stream", "live connection"],
      ["built", "prerequisite failed", "revived", "replaced", "followed", "withdrawn", "discarded", "turn lost"],
    ]
    if count >= 1000 { for event in events.joined() { #expect(totals[event, default: 0] > 20, "\(event)") } }
  }
}
