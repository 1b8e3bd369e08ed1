import Foundation
import Tideover
import TideoverSQLite

/// The ways in which entries leave the store.
extension EntryTable {
  /// Removes one entry, and returns it as it was. Unless it had succeeded, its dependants fail.
  func discard(_ id: String, evenInFlight: Bool = false, at now: Date) throws -> (
    entry: OutboxEntry, aftermath: Aftermath
  ) {
    let place = try require(id)
    if place.isInFlight {
      guard evenInFlight else { throw CommandFailure.conflict(id, "is being sent right now") }
      try database.run("UPDATE entry SET doubt_since = coalesce(doubt_since, sending_since) WHERE id = ?", .text(id))
    }
    return (try requireEntry(id), try discard(place, at: now))
  }

  /// Removes an entry and all that depends on it, and returns them in order. It throws if any may have been applied.
  func withdraw(_ id: String) throws -> (entries: [OutboxEntry], aftermath: Aftermath) {
    let root = try require(id)
    let family = try [root] + graph.descendants(of: root.name).map { try require($0) }
    if let sent = family.first(where: { $0.state == .succeeded || $0.isInFlight || $0.isInDoubt }) {
      throw CommandFailure.conflict(sent.name.id, "may have been applied, so it cannot be withdrawn")
    }
    let entries = try family.map { try requireEntry($0.name.id) }
    var aftermath = Aftermath()
    for place in family.reversed() { aftermath += try remove(place) }
    return (entries, aftermath)
  }

  /// Removes everything that is an account's, whatever its state. No other account's entry can depend on it.
  func erase(account: String) throws -> Aftermath {
    let ids = try database.rows("SELECT id FROM entry WHERE account = ? ORDER BY sequence DESC", .text(account)) {
      $0.text(0) ?? ""
    }
    var aftermath = Aftermath()
    for id in ids { aftermath += try remove(require(id)) }
    try graph.forgetResults(of: account)
    try values.forget(account: account)
    try endings.clear()
    return aftermath
  }

  /// Discards the finished entries that ended by `date`, and all but the newest `count`. One that holds its lane stays.
  ///
  /// It also returns when each of the rest ended, newest first.
  func discardFinished(endedBy date: Date?, keeping count: Int?, sparing awaited: Set<String>, at now: Date) throws
    -> (aftermath: Aftermath, kept: [Date])
  {
    // Version 1 did not record the time, so such entries are kept as if they had ended now.
    try database.run(
      "UPDATE entry SET ended = ? WHERE ended IS NULL AND state IN ('succeeded', 'failed')", .date(now))
    let finished = try database.rows(
      "SELECT id, ended FROM entry WHERE ended IS NOT NULL AND NOT holds_lane ORDER BY ended DESC, sequence DESC"
    ) { (id: $0.text(0) ?? "", ended: $0.date(1) ?? now) }
    let kept = finished.prefix(max(count ?? .max, 0)).prefix { $0.ended > date ?? .distantPast }
    var aftermath = Aftermath()
    for (id, _) in finished.dropFirst(kept.count) where !awaited.contains(id) {
      aftermath += try discard(require(id), at: now)
    }
    return (aftermath, kept.map(\.ended))
  }

  func discard(_ place: Place, at now: Date) throws -> Aftermath {
    let id = place.name.id
    if place.state == .succeeded { try graph.keepResult(of: id, at: now) }
    var aftermath = try remove(place)
    if place.isReferenced, place.state != .succeeded {
      aftermath += try failDependants(of: place.name, cause: id, at: now)
    }
    return aftermath
  }

  private func remove(_ place: Place) throws -> Aftermath {
    let id = place.name.id
    try database.run("DELETE FROM entry WHERE sequence = ?", .integer(place.sequence))
    try graph.unlink(id)
    try endings.append(id)
    try promoteHead(of: place.lane, place.account)
    return Aftermath(
      lostTurns: [place.turn], freedFiles: try contents.remove(id, sequence: place.sequence),
      freesOthers: place.holdsLane)
  }
}
