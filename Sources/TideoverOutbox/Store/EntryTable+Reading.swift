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
    SELECT id, kind, lane, account, state, created, doubt_since IS NOT NULL, attempts, failure, status, reply_headers,
      reply_body, sequence, command, output FROM entries WHERE id = ?
    """
  private static let selectMany: StaticString = """
    SELECT id FROM entries WHERE sequence > ? AND instr(?, state) AND (? OR account IS NULL OR account = ?)
    ORDER BY sequence LIMIT ?
    """

  func entry(_ id: String) throws -> OutboxEntry? {
    try database.rows(Self.selectOne, .text(id), make: Self.entry).first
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

  func turn(of id: String) throws -> Claim.Turn {
    Claim.Turn(id: id, number: try database.integer("SELECT turn FROM entries WHERE id = ?", .text(id)))
  }

  /// Whether the entry is still unknown after a run.
  func hasRested(_ id: String) throws -> Bool {
    try database.integer("SELECT is_resting = 2 FROM entries WHERE id = ?", .text(id)) == 1
  }

  func attachments() throws -> Set<String> {
    Set(try database.rows("SELECT attachment FROM entries WHERE attachment IS NOT NULL") { $0.text(0) ?? "" })
  }

  private static func entry(_ row: Row) -> OutboxEntry {
    let isInDoubt = row.integer(6) == 1
    let response = row.text(10).map {
      HTTPResponse(status: row.integer(9), headers: HTTPHeaders(lines: $0), body: row.blob(11) ?? Data())
    }
    var failure = row.blob(8).flatMap { try? JSONDecoder().decode(StoredFailure.self, from: $0).failure }
    failure?.response = response
    failure?.attempts = row.integer(7)
    if isInDoubt { failure?.delivery = .unknown }
    return OutboxEntry(
      id: row.text(0) ?? "", kind: row.text(1) ?? "", lane: row.text(2), account: row.text(3),
      state: .init(description: row.text(4) ?? ""), date: row.date(5) ?? .distantPast, isInDoubt: isInDoubt,
      attempts: row.integer(7), failure: failure, response: response, sequence: row.integer(12),
      payload: row.blob(13) ?? Data(), output: row.blob(14))
  }
}
