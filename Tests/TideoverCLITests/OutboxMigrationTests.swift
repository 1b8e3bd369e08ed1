#if os(Linux)
import Foundation
import TestSupport
import Testing
import Tideover
import TideoverSQLite

/// The fixture was written by the first release's `tide`, which was killed in mid-run. It must never be regenerated.
struct OutboxMigrationTests {
  private static let columns: Int32 = 12

  private let folder: Folder
  private var store: URL { folder["store/outbox"] }

  init() throws {
    folder = try Folder()
    try FileManager.default.copyItem(
      at: Folder.project.appendingPathComponent("Tests/Fixtures/outbox-v1-tide"), to: folder["store"])
  }

  /// Opens the store as a release that knows `version` formats does. It throws if the store would need a migration.
  private func open(asVersion version: Int) throws -> Database {
    let refusals: [Database.Format.Migration] = Array(repeating: { _ in throw TestFailure("old") }, count: version - 1)
    return try Database(
      store, format: .init(applicationID: 0x5464_4F62, schema: "", migrations: refusals), isDurable: true)
  }

  private static func fields(_ row: Row) -> [Data?] { (0..<columns).map(row.blob) }

  private func contentOfVersion1() throws -> [[Data?]] {
    try open(asVersion: 1).rows(
      """
      SELECT id, lane, key, method, url, headers, body, attachment, command, status, reply_headers, reply_body
      FROM entries ORDER BY sequence
      """, make: Self.fields)
  }

  private func migratedContent(version: Int = 3) throws -> [[Data?]] {
    try open(asVersion: version).rows(
      """
      SELECT id, lane, key, method, url, headers, body, attachment, command, status, reply_headers, reply_body
      FROM entry JOIN content USING (sequence) ORDER BY sequence
      """, make: Self.fields)
  }

  @Test func theReleasedTidesStoreOpensWithTheSameKeysAndBytes() async throws {
    let before = try contentOfVersion1()
    let states = try await tide("outbox", "list", store.path).lines().mapValues(\.state)
    #expect(
      states == [
        "done": "succeeded", "refused": "failed", "inFlight": "unknown", "keyedInFlight": "pending",
        "behind": "pending", "large": "pending",
      ])
    #expect(try migratedContent() == before)
    #expect(try FileManager.default.contentsOfDirectory(atPath: store.path + "-attachments").count == 1)
  }

  @Test func aKillDuringTheMigrationLosesNothing() async throws {
    try open(asVersion: 1).script(
      """
      WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT 10000)
      INSERT INTO entries (id, kind, state, is_head, holds_lane, is_repeatable, created, key, method, url, headers, body, command)
      SELECT n, kind, state, 1, 0, is_repeatable, created, hex(randomblob(16)), method, url, headers, randomblob(4000), command
      FROM numbers, entries WHERE id = 'behind'
      """)
    let before = try contentOfVersion1()
    let upgrade = try Child([tidePath, "outbox", "list", store.path])
    // The log grows past 40 MB before the migration commits.
    try await eventually {
      let size = try? FileManager.default.attributesOfItem(atPath: store.path + "-wal")[.size] as? Int
      return size ?? 0 > 1 << 20 || upgrade.status != nil
    }
    upgrade.send(SIGKILL)
    try await upgrade.finished()
    // On a busy machine the kill can come late.
    #expect(try ((try? contentOfVersion1()) ?? (try? migratedContent(version: 2)) ?? migratedContent()) == before)
    #expect(try await tide("outbox", "discard", store.path, "10000").status == 0)
    #expect(try migratedContent() == before.dropLast())
  }

  @Test func anOldProcessThatHasTheStoreOpenCanMarkNothingAsSent() async throws {
    let old = try open(asVersion: 1)
    func mark() throws -> Int { try old.run("UPDATE entries SET attempt = attempt + 1 WHERE id = 'behind'") }
    #expect(try mark() == 1)
    #expect(try await tide("outbox", "list", store.path).status == 0)
    #expect(throws: DatabaseError.self) { try mark() }
    #expect(#expect(throws: DatabaseError.self) { try open(asVersion: 1) }?.cause == .newerFormat)
  }
}
#endif
