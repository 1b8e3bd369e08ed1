import TideoverOutbox

/// What a row's writes mean for the next write to it.
struct RowHistory<Element: Sendable>: Sendable {
  /// What a command can name a row by.
  enum Target: Sendable {
    case known(Element)
    case reference(EntryReference<Element>)
  }

  var writes: [OptimisticWrite] = []
  /// The row as the server last had it, or the entry that adds it. A write that names this waits for no edit.
  var origin: Target
  /// The version that the person's own last edit makes, or else the one that they are looking at.
  var latest: Target
  /// Whether an edit was refused. `latest` then stays the version that it named, which is the last that the person saw.
  var isPinned: Bool = false
  /// The version that each edit names.
  var editTargets: [EntryName: EntryReference<Element>] = [:]

  init(_ target: Target) {
    origin = target
    latest = target
  }
}

extension RowHistory.Target where Element: Codable {
  var reference: EntryReference<Element> {
    switch self {
    case .known(let element): EntryReference(element)
    case .reference(let reference): reference
    }
  }
}
