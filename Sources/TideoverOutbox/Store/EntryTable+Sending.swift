import Foundation
import Tideover
import TideoverSQLite

/// An entry's way through one run: claim, mark, send, clear the mark or settle.
extension EntryTable {
  /// Takes the oldest free heads of these kinds that belong to `account` or to nobody.
  func claim(_ limit: Int, for sender: String, account: String?, kinds: [String]) throws -> [Claim] {
    var free: [Int] = []
    for owner in account == nil ? [nil] : [nil, account] {
      for kind in kinds {
        free += try database.rows(
          """
          SELECT sequence FROM entries WHERE is_head AND sender IS NULL AND is_resting = 0 AND account IS ? AND kind = ?
          ORDER BY sequence LIMIT ?
          """, .text(owner), .text(kind), .integer(limit)
        ) { $0.integer(0) }
      }
    }
    return try free.sorted().prefix(limit).flatMap { sequence in
      try database.rows(
        """
        UPDATE entries SET sender = ?, turn = random() | 1, attempt = 0 WHERE sequence = ?
        RETURNING id, turn, kind, lane, account, is_repeatable, created, expires, key, method, url, headers, body,
          attachment, command, state = 'unknown', doubt_since
        """, .text(sender), .integer(sequence), make: Self.claim)
    }
  }

  /// Says that an attempt is about to leave. Returns false if this run is over, and it must not.
  func mark(_ turn: Claim.Turn, attempt: Int, isRestart: Bool, isInDoubt: Bool, at now: Date) throws -> Bool {
    try database.run(
      """
      UPDATE entries SET state = 'pending', attempt = ?1, attempts = attempts + ?6, sending_since = ?2,
        doubt_since = iif(?3, coalesce(doubt_since, sending_since, ?2), NULL) WHERE id = ?4 AND turn = ?5 AND attempt < ?1
      """, .integer(attempt), .date(now), .flag(isInDoubt), .text(turn.id), .integer(turn.number),
      .integer(isRestart ? 0 : 1)) == 1
  }

  /// Clears an attempt's own mark, keeping any doubt. The run goes on, but a crash now must find the right state.
  func unmark(_ turn: Claim.Turn, attempt: Int, _ failure: CommandFailure, isInDoubt: Bool) throws {
    try database.run(
      """
      UPDATE entries SET state = iif(?1 AND (?2 OR NOT is_repeatable), 'unknown', 'pending'), sending_since = NULL,
        doubt_since = iif(?1, coalesce(doubt_since, sending_since), NULL), failure = ?3
      WHERE id = ?4 AND turn = ?5 AND attempt = ?6
      """, .flag(isInDoubt), .flag(failure.isConclusive), .failure(failure), .text(turn.id), .integer(turn.number),
      .integer(attempt))
  }

  /// Ends a run. An unfinished entry stays with its sender, resting, so that it is not taken straight back.
  ///
  /// Returns false if the entry has been resolved or removed meanwhile.
  func settle(_ turn: Claim.Turn, _ settlement: Settlement, at now: Date) throws -> Bool {
    var response = settlement.response
    response?.headers.removeAll { !["content-type", "location", "etag", "last-modified"].contains($0.lowercased()) }
    // A run that was cancelled, or that sent nothing, has nothing to add to why an entry stands where it does.
    let keepsStory =
      settlement.state == .unknown
      ? settlement.failure?.attempts == 0 : settlement.state == .pending && settlement.failure == nil
    let changed = try database.run(
      """
      UPDATE entries SET state = ?1, turn = 0, is_resting = iif(?1 = 'unknown', 2, 1), sending_since = NULL,
        doubt_since = iif(?2, coalesce(doubt_since, sending_since, ?3), NULL), output = ?4,
        failure = iif(?5, coalesce(failure, ?6), ?6), status = iif(?5, status, ?7),
        reply_headers = iif(?5, reply_headers, ?8), reply_body = iif(?5, reply_body, ?9) WHERE id = ?10 AND turn = ?11
      """, .text(settlement.state.description), .flag(settlement.isInDoubt), .date(now), .blob(settlement.output),
      .flag(keepsStory), .failure(settlement.failure), .integer(response?.status), .text(response?.headers.lines),
      .blob(response?.body), .text(turn.id), .integer(turn.number))
    guard changed == 1 else { return false }
    if settlement.state == .succeeded || settlement.state == .failed {
      try retire(turn.id, holdsLane: settlement.state == .failed && failureHoldsLane)
    }
    return true
  }

  /// Frees a sender's resting pending entries for another run.
  func wakeResting(of sender: String) throws {
    try database.run(
      "UPDATE entries SET sender = NULL, is_resting = 0 WHERE is_head AND sender = ? AND is_resting = 1", .text(sender))
  }

  /// Everyone who holds a claim.
  func senders() throws -> [String] {
    var senders: [String] = []
    while let next = try database.rows(
      "SELECT sender FROM entries WHERE is_head AND sender > ? ORDER BY sender LIMIT 1", .text(senders.last ?? ""),
      make: { $0.text(0) ?? "" }
    ).first { senders.append(next) }
    return senders
  }

  func isSending(_ sender: String) throws -> Bool {
    try database.integer("SELECT 1 FROM entries WHERE is_head AND sender = ? AND is_resting = 0 LIMIT 1", .text(sender))
      == 1
  }

  /// Frees the claims of a sender that has gone. What it was sending may have been applied.
  func release(_ sender: String) throws {
    try database.run(
      """
      UPDATE entries SET state = iif(sending_since IS NOT NULL AND NOT is_repeatable, 'unknown', state),
        failure = iif(sending_since IS NULL, failure, ?), doubt_since = coalesce(doubt_since, sending_since),
        sending_since = NULL, sender = NULL, is_resting = 0, turn = 0 WHERE is_head AND sender = ?
      """, .failure(.interruptedLaunch), .text(sender))
  }

  /// Ends the pending entries whose time is up, and returns their ids. One that is in a run ends by its deadline.
  func expire(at now: Date) throws -> [String] {
    let ended = try database.rows(
      """
      UPDATE entries SET state = iif(doubt_since IS NULL, 'failed', 'unknown'), failure = ?, status = NULL,
        reply_headers = NULL, reply_body = NULL, is_resting = iif(sender IS NULL, 0, 2)
      WHERE expires IS NOT NULL AND state = 'pending' AND expires <= ? AND (sender IS NULL OR is_resting)
      RETURNING id, doubt_since IS NULL
      """, .failure(CommandFailure(.expired)), .date(now)
    ) { (id: $0.text(0) ?? "", isFailed: $0.integer(1) == 1) }
    for entry in ended where entry.isFailed { try retire(entry.id, holdsLane: failureHoldsLane) }
    return ended.map(\.id)
  }

  func nextExpiry(after now: Date) throws -> Date? {
    try database.rows(
      "SELECT min(expires) FROM entries WHERE expires IS NOT NULL AND state = 'pending' AND expires > ?", .date(now)
    ) { $0.date(0) }.first ?? nil
  }

  private static func claim(_ row: Row) -> Claim {
    let request = HTTPRequest(
      HTTPMethod(rawValue: row.text(9) ?? ""), row.text(10) ?? "", headers: HTTPHeaders(lines: row.text(11) ?? ""),
      body: row.blob(12).map { .data($0, contentType: nil) })
    let entry = NewEntry(
      id: row.text(0) ?? "", kind: row.text(2) ?? "", lane: row.text(3), account: row.text(4),
      isRepeatable: row.integer(5) == 1, created: row.date(6) ?? .distantPast, expires: row.date(7), key: row.text(8),
      request: request, attachment: row.text(13), payload: row.blob(14) ?? Data())
    return Claim(
      turn: .init(id: entry.id, number: row.integer(1)), entry: entry, isUnknown: row.integer(15) == 1,
      doubtSince: row.date(16))
  }
}

extension Value {
  fileprivate static func failure(_ failure: CommandFailure?) -> Value {
    .blob(failure.flatMap { try? JSONEncoder().encode(StoredFailure($0)) })
  }
}
