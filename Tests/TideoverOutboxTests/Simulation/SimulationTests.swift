import Foundation
import Testing
import TideoverSQLite

@testable import TideoverOutbox

struct SimulationTests {
  private static func setting(_ name: String) -> UInt64? {
    ProcessInfo.processInfo.environment[name].flatMap { UInt64($0) }
  }

  /// Two shards, so that a long run can use two cores.
  @Test(arguments: [0, 1] as [UInt64])
  func everySeedKeepsTheRules(shard: UInt64) async throws {
    let first = Self.setting("TIDEOVER_FIRST_SEED") ?? 0
    let count = Self.setting("TIDEOVER_SEEDS") ?? 2000
    let database = try Database(nil, format: .outbox, isDurable: false)
    var totals: [String: Int] = [:]
    for seed in stride(from: first + shard, to: first + count, by: 2) {
      try database.run("DELETE FROM entries")
      let world = World(seed: seed, table: EntryTable(database: database))
      do { try world.run() } catch {
        Issue.record(
          "Seed \(seed) at \(world.now) s: \(error). Repeat it with: make simulate SEEDS=1 FIRST_SEED=\(seed)")
        return
      }
      totals.merge(world.tally, uniquingKeysWith: +)
      await Task.yield()
    }
    // A simulation in which nothing goes wrong would prove nothing.
    let events =
      ["crash", "switch", "refresh", "login", "offline", "server", "auth", "uncertain", "unknown", "replay"]
      + ["suspension", "sleep", "address change", "silence", "slow link", "replay refused"]
    if count >= 1000 { for event in events { #expect(totals[event, default: 0] > 20, "\(event)") } }
  }
}
