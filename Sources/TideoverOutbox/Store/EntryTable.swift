import Foundation
import Tideover
import TideoverSQLite

/// Every change to an entry, as plain calls on a database. The caller supplies the transaction and the time.
///
/// An entry is a *head* while it is unfinished and nothing ahead of it holds its lane. Only heads are sent.
struct EntryTable {
  let database: Database
  var failureHoldsLane: Bool = false

  /// Returns false if the same entry is already there.
  func insert(_ entry: NewEntry) throws -> Bool {
    let request = entry.request
    let isHead = try entry.lane.map { try !isHeld($0, entry.account) } ?? true
    let added = try database.run(
      """
      INSERT INTO entries (id, kind, lane, account, state, is_head, holds_lane, is_repeatable, created, expires, key,
        method, url, headers, attachment, body, command)
      VALUES (?, ?, ?, ?, 'pending', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING
      """, .text(entry.id), .text(entry.kind), .text(entry.lane), .text(entry.account), .flag(isHead),
      .flag(entry.lane != nil), .flag(entry.isRepeatable), .date(entry.created), .date(entry.expires), .text(entry.key),
      .text(request.method.rawValue), .text(request.url), .text(request.headers.lines), .text(entry.attachment),
      .blob(request.body?.data), .blob(entry.payload))
    guard added == 0 else { return true }
    let isSame = try database.integer(
      "SELECT kind = ? AND lane IS ? AND account IS ? AND command = ? FROM entries WHERE id = ?", .text(entry.kind),
      .text(entry.lane), .text(entry.account), .blob(entry.payload), .text(entry.id))
    guard isSame == 1 else { throw CommandFailure.conflict(entry.id, "is already stored with other content") }
    return false
  }

  /// Records the app's word on an unknown entry.
  func resolve(_ id: String, wasApplied: Bool) throws {
    try require(id, toBe: .unknown)
    try database.run(
      """
      UPDATE entries SET state = ?, sender = NULL, is_resting = 0, turn = 0, sending_since = NULL,
        doubt_since = NULL, failure = NULL, status = NULL, reply_headers = NULL, reply_body = NULL WHERE id = ?
      """, .text(wasApplied ? "succeeded" : "pending"), .text(id))
    if wasApplied { try retire(id, holdsLane: false) }
  }

  /// Makes a failed entry pending, behind its lane unless it was holding it.
  ///
  /// It gets a new key, since the server would answer the old one with the old refusal.
  func retry(_ id: String, key: String) throws {
    let entry = try require(id, toBe: .failed)
    let keepsPlace =
      try entry.lane == nil || database.integer("SELECT holds_lane FROM entries WHERE id = ?", .text(id)) == 1
    try database.run(
      """
      UPDATE entries SET state = 'pending', key = iif(key IS NULL, NULL, ?), expires = NULL, is_head = lane IS NULL,
        holds_lane = lane IS NOT NULL, sequence = iif(?, sequence, (SELECT max(sequence) + 1 FROM entries)),
        failure = NULL, status = NULL, reply_headers = NULL, reply_body = NULL WHERE id = ?
      """, .text(key), .flag(keepsPlace), .text(id))
    try promoteHead(of: entry.lane, entry.account)
  }

  /// Returns the entry as it was, and the name of its attachment.
  func remove(_ id: String) throws -> (entry: OutboxEntry, attachment: String?) {
    let entry = try require(id, toBe: nil)
    guard try database.integer("SELECT sending_since IS NULL FROM entries WHERE id = ?", .text(id)) == 1 else {
      throw CommandFailure.conflict(id, "is being sent right now")
    }
    let names = try database.rows("DELETE FROM entries WHERE id = ? RETURNING attachment", .text(id)) { $0.text(0) }
    try promoteHead(of: entry.lane, entry.account)
    return (entry, names.first ?? nil)
  }

  /// Takes a finished entry out of the running, and lets the next in its lane go.
  func retire(_ id: String, holdsLane: Bool) throws {
    let places = try database.rows(
      """
      UPDATE entries SET is_head = 0, holds_lane = holds_lane AND ?, sender = NULL, is_resting = 0 WHERE id = ?
      RETURNING lane, account
      """, .flag(holdsLane), .text(id)
    ) { ($0.text(0), $0.text(1)) }
    for (lane, account) in places { try promoteHead(of: lane, account) }
  }

  private func isHeld(_ lane: String, _ account: String?) throws -> Bool {
    try database.integer(
      "SELECT 1 FROM entries WHERE holds_lane AND lane = ? AND account IS ? LIMIT 1", .text(lane), .text(account)) == 1
  }

  private func promoteHead(of lane: String?, _ account: String?) throws {
    guard let lane else { return }
    try database.run(
      """
      UPDATE entries SET is_head = 1 WHERE state IN ('pending', 'unknown') AND sequence =
        (SELECT sequence FROM entries WHERE holds_lane AND lane = ? AND account IS ? ORDER BY sequence LIMIT 1)
      """, .text(lane), .text(account))
  }

  @discardableResult
  private func require(_ id: String, toBe state: OutboxEntry.State?) throws -> OutboxEntry {
    guard let entry = try entry(id) else { throw CommandFailure.conflict(id, "is not in the outbox") }
    if let state, entry.state != state { throw CommandFailure.conflict(id, "is \(entry.state), not \(state)") }
    return entry
  }
}

extension CommandFailure {
  static func conflict(_ id: String, _ problem: String) -> CommandFailure {
    CommandFailure(.entryConflict, message: "The entry \(id.debugDescription) \(problem).")
  }
}

extension Value {
  static func date(_ date: Date?) -> Value { .real(date?.timeIntervalSince1970) }
}

extension Row {
  func date(_ column: Int32) -> Date? { real(column).map(Date.init(timeIntervalSince1970:)) }
}
