import Testing
import TideoverUI

/// What every state of the list must satisfy, given what the person has done and what the server has.
@MainActor
struct ScreenRules {
  /// Whether the whole list fits on one page, so that no note can be pushed off its end.
  let showsEverything: Bool
  /// The first rule that was broken.
  private(set) var violation: String?

  /// Each like or comment that has shown, by its token.
  private var counts: [String: (note: String, isLike: Bool)] = [:]
  /// The tokens that were ever refused or in doubt.
  private var troubled: Set<String> = []
  private var rowIDs: [String: RowList<Note>.RowID] = [:]
  private var present: Set<String> = []
  private var deleted: Set<String> = []
  /// The text that the person typed last, until they give it up or the server's list has taken over.
  private var typed: [String: String] = [:]
  /// How far along its texts on the server each note is known to be.
  private var oldestText: [String: Int] = [:]
  /// The note that an action is changing right now, whose earlier and later state are both right.
  private var changing: String?
  /// Whether the row being checked must be at least as new as it was.
  private var isUpToDate: Bool = true

  init(showsEverything: Bool) { self.showsEverything = showsEverything }

  mutating func relaunched() { rowIDs = [:] }

  mutating func willChange(_ name: String) { changing = name }

  mutating func didType(_ text: String) {
    typed[Note(text: text).name] = text
    changing = nil
  }

  mutating func didCount(_ token: String, on name: String, isLike: Bool) {
    counts[token] = (name, isLike)
    changing = nil
  }

  mutating func didDelete(_ name: String) {
    deleted.insert(name)
    didDrop(name, isRowGone: true)
  }

  /// `remaining` is the text of an edit that is still on its way.
  mutating func didDrop(_ name: String, isRowGone: Bool, remaining: String? = nil) {
    typed[name] = remaining
    if isRowGone { present.remove(name) }
    changing = nil
  }

  mutating func check(_ list: NoteList, against server: NoteServer) {
    let rows = Array(list.value ?? [])
    let names = rows.map(\.value.name)
    require(Set(names).count == rows.count, "a note shows twice: \(names)")
    require(Set(rows.map(\.id)).count == rows.count, "two rows have one identity")
    for write in list.writes where write.status >= .refused {
      if let count = write.command as? Count { troubled.insert(count.token) }
    }
    for row in rows {
      let name = row.value.name
      require(rowIDs.updateValue(row.id, forKey: name) ?? row.id == row.id, "\(name) has changed its identity")
      guard name != changing else { continue }
      let isUndeletable = row.writes.contains { ($0.command is Delete || $0.command is Add) && $0.status >= .refused }
      require(!deleted.contains(name) || isUndeletable, "\(name) was deleted, and is back")
      // A row that its page has lost is shown as its edit knew it, which may be older than what was on screen.
      isUpToDate = showsEverything || !row.writes.contains { $0.command is Edit }
      checkText(of: row, history: server.texts[name] ?? [])
      checkCount(row.likes, isLike: true, of: row, server)
      checkCount(row.comments, isLike: false, of: row, server)
    }
    for (name, text) in typed where name != changing && server.texts[name]?.contains(text) != true {
      require(names.contains(name), "what was typed for \(name) has gone")
    }
    guard showsEverything else { return }
    let gone = present.subtracting(names).filter { $0 != changing }
    require(gone.isEmpty, "\(gone) has gone")
    present.formUnion(names.filter { !deleted.contains($0) })
  }

  private mutating func checkText(of row: RowList<Note>.Row, history: [String]) {
    let name = row.value.name
    let place = history.lastIndex(of: row.text)
    if let text = typed[name], row.text != text {
      // Only someone else's later edit may replace it.
      require(history.lastIndex(of: text).map { $0 < place ?? -1 } == true, "\(text) was typed, and \(row.text) shows")
    }
    guard let place else {
      return require(row.status != .saved, "\(row.text) is saved, and the server never had it")
    }
    require(!isUpToDate || place >= oldestText[name] ?? 0, "\(name) has gone back to \(row.text)")
    if row.status == .saved { oldestText[name] = place }
  }

  private mutating func checkCount(_ shown: Int, isLike: Bool, of row: RowList<Note>.Row, _ server: NoteServer) {
    let name = row.value.name
    let made = Set(counts.filter { $0.value == (name, isLike) }.keys)
    let open = row.writes.filter { $0.status != .refused }.compactMap { ($0.command as? Count)?.token }
    let possible = made.intersection(open + server.counted)
    require(shown <= possible.count, "\(name) counts \(shown), and the truth is at most \(possible.count)")
    let certain = made.subtracting(troubled)
    require(!isUpToDate || shown >= certain.count, "\(name) counts \(shown), and \(certain.count) were made")
  }

  private mutating func require(_ holds: Bool, _ problem: @autoclosure () -> String) {
    if !holds, violation == nil { violation = problem() }
  }
}
