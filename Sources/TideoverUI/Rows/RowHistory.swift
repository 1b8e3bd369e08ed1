import TideoverOutbox

/// What a row's writes mean for the next write to it.
///
/// It does not know the row's type. Generic code that the compiler cannot specialise would double the cost of a replay.
struct RowHistory: Sendable {
  /// What a command can name a row by.
  enum Target: Sendable {
    /// The row's value from the server, before any write was applied to it.
    case known(any Sendable)
    /// The entry that adds or edits it.
    case entry(EntryName)
    /// The `EntryReference` that one of its writes holds.
    case reference(any Sendable)
  }

  var writes: [OptimisticWrite] = []
  /// The row as the server last had it, or the entry that adds it. A write that names this waits for no edit.
  let origin: Target
  /// The version that the person's own last edit makes, or else the one that they are looking at.
  private(set) var latest: Target
  /// The version that each edit names.
  private(set) var edits: [(name: EntryName, target: Target)] = []
  /// Whether an edit was refused. `latest` then stays the version that it named, which is the last that the person saw.
  private var isPinned: Bool = false

  init(_ target: Target) {
    origin = target
    latest = target
  }

  /// `isTargetSaved` says whether the server has had the version that the edit names.
  mutating func recordEdit(_ write: OptimisticWrite, of target: Target, makesVersion: Bool, isTargetSaved: () -> Bool) {
    edits.append((write.name, target))
    if write.status != .refused {
      if makesVersion { latest = .entry(write.name) }
    } else if !isPinned, isTargetSaved() {
      latest = target
      isPinned = true
    }
  }
}

extension RowHistory.Target {
  /// `row` is the row that this is a target of, and so is of the same type as any value in it.
  func reference<Element: Codable>(to row: Element) -> EntryReference<Element> {
    switch self {
    case .known(let value): EntryReference(value as? Element ?? row)
    case .entry(let name): EntryReference(name)
    case .reference(let reference): reference as? EntryReference<Element> ?? EntryReference(row)
    }
  }
}
