import Tideover
import TideoverOutbox

extension Loadable {
  /// Makes a list that loads a page at a time. With a cache on the queue, the pages that were read are there offline.
  ///
  /// - Parameters:
  ///   - pages: How to read it.
  ///   - queue: What runs the reads.
  ///   - lifetime: How long a page is fresh. With nil, its reply decides.
  public convenience init<Element>(pages: Pages<Element>, on queue: CommandQueue, lifetime: Duration? = nil)
  where Value == RowList<Element> {
    self.init(pages.query(on: queue), lifetime: lifetime)
  }

  /// Makes a list that shows the server's last pages with an outbox's writes replayed over them, across relaunches too.
  ///
  /// - Parameters:
  ///   - pages: How to read it. The first page's topics say which of the outbox's entries are replayed.
  ///   - outbox: Where the writes and the last pages are kept. Its queue runs the reads.
  ///   - lifetime: How long a page is fresh. With nil, its reply decides.
  ///   - apply: A pure function that says how one write changes the list; see ``RowChanges``.
  public convenience init<Element>(
    pages: Pages<Element>, on outbox: Outbox, lifetime: Duration? = nil,
    applying apply: @escaping (_ rows: inout RowChanges<Element>, _ write: any DurableCommand) -> Void
  ) where Value == RowList<Element> {
    var identities = RowIdentities<Element>()
    self.init(pages.query(on: outbox.queue), outbox: outbox, lifetime: lifetime) { base, writes in
      let list = RowChanges.replay(writes, over: base ?? RowList([]), identities: &identities, with: apply)
      return base == nil && list.isEmpty ? nil : list
    }
  }

  /// Asks for another list, as a search does at each keystroke. It starts again from the first page.
  ///
  /// The old request is cancelled at once, and the new one is sent when no change has come for `delay`. The old rows
  /// stay, as `stale`, until the new ones are there. A late reply to an earlier query never shows.
  public func change<Element>(to pages: Pages<Element>, after delay: Duration = .milliseconds(300))
  where Value == RowList<Element> {
    if let queue { change(to: pages.query(on: queue), after: delay) }
  }

  /// Loads the next page, unless there is none or it is on its way. If it fails, the earlier pages stay.
  public func loadMore<Element>() where Value == RowList<Element> {
    guard let viewer = shownViewer, !viewer.isRetired else { return }
    viewer.shared.loadMore(for: viewer)
  }
}
