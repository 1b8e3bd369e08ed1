import Foundation
import Tideover
import TideoverSQLite

extension EntryTable {
  /// Whose entries to read.
  enum Owners: Sendable {
    case all
    /// This account's, and those that need no sign-in.
    case account(String?)
  }

  private static let selectOne: StaticString = """
    SELECT id, stamp, iif(is_lane_hidden, NULL, lane), account, state, created, doubt_since IS NOT NULL, attempts,
      failure, failed_by, sequence, sender, turn, sending_since IS NOT NULL,
      kind, command, status, reply_headers, reply_body, output FROM entry CROSS JOIN content USING (sequence) WHERE id = ?
    """
  private static let selectMany: StaticString = """
    SELECT id FROM entry WHERE sequence > ? AND instr(?, state) AND (? OR account IS NULL OR account = ?)
    ORDER BY sequence LIMIT ?
    """

  func entry(_ id: String) throws -> OutboxEntry? { try database.rows(Self.selectOne, .text(id), make: entry).first }

  func requireEntry(_ id: String) throws -> OutboxEntry {
    guard let entry = try entry(id) else { throw CommandFailure.missing(id) }
    return entry
  }

  func entries(in states: Set<OutboxEntry.State>, of owners: Owners, after sequence: Int, limit: Int) throws
    -> [OutboxEntry]
  {
    let (isAll, account): (Bool, String?) = if case .account(let name) = owners { (false, name) } else { (true, nil) }
    return try database.rows(
      Self.selectMany, .integer(sequence), .text(states.map(\.description).joined(separator: " ")), .flag(isAll),
      .text(account), .integer(max(limit, 0))
    ) { try entry($0.text(0) ?? "") }.compactMap { $0 }
  }

  /// Whether the entry is still unknown after a run.
  func hasRested(_ id: String) throws -> Bool {
    try database.integer("SELECT is_resting = 2 FROM entry WHERE id = ?", .text(id)) == 1
  }

  private func entry(_ row: Row) -> OutboxEntry {
    let id = row.text(0) ?? ""
    let result = row.result(14)
    let turn = Claim.Turn(id: id, number: row.integer(12))
    let interruption = row.text(11).flatMap { self.interruption($0, turn, row.flag(13)) }
    let isInDoubt = row.flag(6) || interruption != nil
    var failure = interruption ?? row.failure(8)
    failure?.isWrite = true
    failure?.response = result.response
    failure?.coder = coder
    failure?.attempts = row.integer(7)
    if isInDoubt { failure?.delivery = .unknown }
    return OutboxEntry(
      id: id, kind: result.kind, lane: row.text(2), account: row.text(3), state: .init(description: row.text(4) ?? ""),
      date: row.date(5) ?? .distantPast, isInDoubt: isInDoubt, attempts: row.integer(7), failure: failure,
      failedPrerequisite: row.text(9), response: result.response, stamp: row.integer(1), sequence: row.integer(10),
      result: result)
  }
}
