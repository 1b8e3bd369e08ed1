import Tideover
import TideoverOutbox
import TideoverSupport

/// A screen's data: the server's value, how current it is, and the writes that the server has not confirmed yet.
///
/// ```swift
/// let accounts = Loadable(Request<[Account]>.get("/accounts").with { $0.topics = ["accounts"] }, on: queue)
/// List(accounts.value ?? []) { Text($0.name) }.loads(accounts)
/// ```
///
/// Loadables that ask one queue for the same thing share one value and one request. With a cache on the queue, what is
/// stored shows at once. While it is on screen, it is read again after any write that names one of its topics, and when
/// it is stale and the app or the network returns. It is emptied when its account signs out.
@MainActor
public final class Loadable<Value: Sendable>: PresentationModel {
  /// Given the server's value, if there is one, it returns what to show with these writes.
  typealias Replay = (Value?, [OptimisticWrite]) -> Value?

  /// What a loadable shows that was made for a preview.
  struct Preview {
    let phase: LoadPhase
    let failure: CommandFailure?
    let age: Duration?
  }

  /// A query that has been started, and what has been made of its pages.
  private struct Subject {
    let viewer: Viewer
    var base: Value?
    /// The shared value's version that `base` was made from.
    var version: Int = -1
    var failure: CommandFailure?
  }

  /// The latest value, with any optimistic writes applied. It stays while a refresh waits, and after one has failed.
  public var value: Value? {
    willRead()
    return isOfCurrentAccount ? shownValue : nil
  }

  /// The outbox's writes with this loadable's topics that no read has confirmed yet, refused ones included.
  public var writes: [OptimisticWrite] {
    willRead()
    return isOfCurrentAccount ? shownWrites.filter { !$0.isDone } : []
  }

  /// Why the last load or refresh failed.
  public var failure: CommandFailure? {
    willRead()
    return preview?.failure ?? current?.viewer.shared.failure ?? current?.failure
  }

  /// Whether a request is running, or waiting for recovery or for a changed query to settle.
  public var isRefreshing: Bool {
    willRead()
    return debounce != nil || current?.viewer.shared.read != nil
  }

  /// How long ago the server sent or confirmed the value; for a list, its oldest page.
  public var age: Duration? {
    willRead()
    if let preview { return preview.age }
    guard hasServerValue, let shared = shown?.viewer.shared else { return nil }
    return shared.pages.map { shared.now - $0.time }.max()
  }

  /// Whether the value is current, stale or missing.
  public var phase: LoadPhase {
    willRead()
    if let preview { return preview.phase }
    guard hasServerValue, let viewer = current?.viewer else {
      return failure != nil && !isRefreshing ? .failed : .loading
    }
    return previous != nil || failure != nil || viewer.shared.isStale(for: viewer) ? .stale : .fresh
  }

  /// How long to wait after each read before the next, while it is on screen. With nil, the default, it does not poll.
  ///
  /// A poll never prompts, and there is only ever one, however long the device is offline.
  public var pollInterval: Duration? {
    get {
      willRead()
      return wantedPollInterval
    }
    set {
      if newValue != wantedPollInterval { willChange() }
      wantedPollInterval = newValue
      updateViewer()
    }
  }

  let outbox: Outbox?

  private let lifetime: Duration?
  private let replay: Replay?
  private let preview: Preview?
  private var query: Query<Value>?
  private var current: Subject?
  /// The query before a change, which shows until the new one has a value.
  private var previous: Subject?
  private var shownValue: Value?
  private var shownWrites: [OptimisticWrite] = []
  private var shownState: ShownState?
  private var appearances: Int = 0
  private var wantedPollInterval: Duration?
  private var debounce: (id: Int, timer: Registration)?
  private var lastDebounce: Int = 0
  /// The end of the latest write, which the next one waits for.
  var lastWrite: Promise<Void>?

  init(_ query: Query<Value>, outbox: Outbox? = nil, lifetime: Duration?, replay: Replay? = nil) {
    self.query = query
    self.outbox = outbox
    self.lifetime = lifetime.map { min($0, .forever) }
    self.replay = replay
    preview = nil
    super.init()
  }

  init(_ value: Value?, _ preview: Preview) {
    shownValue = value
    self.preview = preview
    outbox = nil
    lifetime = nil
    replay = nil
    super.init()
  }

  /// Says that the value is on screen, and loads it unless it is fresh. In SwiftUI, use the modifier `loads(_:)`.
  ///
  /// Balance each call with one to ``disappear()``, as from `viewWillAppear` and `viewDidDisappear`.
  public func appear() {
    viewer?.shared.noteLateness()
    appearances += 1
    load()
  }

  /// Says that the value has left the screen. Whatever makes it stale now waits until it appears again.
  public func disappear() {
    appearances = max(appearances - 1, 0)
    if appearances == 0 { current?.viewer.isWanted = false }
    updateViewer()
  }

  /// Loads once, unless the value is fresh or a read is under way that began after the last write.
  public func load() {
    guard let viewer = want() else { return }
    viewer.shared.load(for: viewer)
  }

  /// Asks the server, for pull-to-refresh. It returns when that ends, or after `patience`; the request then goes on.
  ///
  /// A list reads as many pages as are showing, and shows them all at once.
  public func refresh(patience: Duration = .seconds(5)) async {
    guard let viewer = want() else { return }
    await viewer.shared.refresh(for: viewer, patience: patience)
  }

  /// Waits until the outbox's stored value and writes are showing, for a first frame that lacks nothing. It sends nothing.
  ///
  /// - Throws: A `CommandFailure` if the store or the credentials cannot be read.
  public func restore() async throws {
    guard let outbox, let viewer else { return }
    try await viewer.shared.open(outbox, for: viewer.reading)
    render()
  }

  // MARK: For the extensions

  /// Counts as on screen until the task is cancelled.
  package func stayVisible() async {
    appear()
    try? await Promise<Void>().valueUnlessCancelled()
    disappear()
  }

  /// It joins the shared value when it is first needed. It is nil for a preview.
  var viewer: Viewer? {
    if current == nil, let query {
      let viewer = Viewer(query.reading, outbox: outbox, lifetime: lifetime) { [assemble = query.assemble] in
        Box(assemble($0, $1))
      }
      viewer.onChange = { [weak self] in self?.render() }
      current = Subject(viewer: viewer)
    }
    return current?.viewer
  }

  var queue: CommandQueue? { query?.reading.queue }

  /// The viewer whose pages are on screen.
  var shownViewer: Viewer? { shown?.viewer }

  /// Moves to another query. The old one's request is cancelled at once, unless another loadable is waiting for it.
  func change(to new: Query<Value>, after delay: Duration) {
    let old = current
    query = new
    current = nil
    if old?.base != nil { previous = old }
    old?.viewer.isRetired = true
    // The new viewer comes first, so that a change to the same query cancels nothing.
    _ = viewer
    old?.viewer.shared.viewersChanged()
    lastDebounce += 1
    let timer = new.reading.queue.recovery.after(min(delay, .forever)) { [weak self, id = lastDebounce] in
      if self?.debounce?.id == id { self?.load() }
    }
    debounce = (lastDebounce, timer)
    if delay <= .zero { load() }
    render()
  }

  // MARK: Showing

  private var shown: Subject? { previous ?? current }
  private var isOfCurrentAccount: Bool { shown?.viewer.shared.isOfCurrentAccount ?? true }
  private var hasServerValue: Bool { shown?.base != nil && isOfCurrentAccount }

  private func want() -> Viewer? {
    guard let viewer else { return nil }
    debounce = nil
    viewer.isWanted = true
    viewer.isVisible = appearances > 0
    viewer.pollInterval = wantedPollInterval
    return viewer
  }

  private func updateViewer() {
    guard let viewer = current?.viewer else { return }
    viewer.isVisible = appearances > 0 && debounce == nil
    viewer.pollInterval = wantedPollInterval
    viewer.shared.changed()
  }

  private func render() {
    willChange()
    current = current.map(updated)
    previous = current?.base == nil ? previous.map(updated) : nil
    if previous?.base == nil { previous = nil }
    guard let shown else { return }
    let shared = shown.viewer.shared
    let state = ShownState(
      shared: ObjectIdentifier(shared), version: shown.version, hasBase: shown.base != nil,
      journal: shared.writes?.revision)
    guard state != shownState else { return }
    shownState = state
    let began = shown.base == nil ? nil : shared.writes?.began
    shownWrites = shared.writes?.journal.entries.map { OptimisticWrite($0, readBegan: began) } ?? []
    shownValue = replay.map { $0(shown.base, shownWrites) } ?? shown.base
  }

  private func updated(_ subject: Subject) -> Subject {
    var subject = subject
    let shared = subject.viewer.shared
    guard subject.version != shared.version else { return subject }
    switch subject.viewer.value {
    case .success(let value):
      subject.base = (value as? Box<Value?>)?.value
      subject.failure = nil
    case .failure(let failure):
      subject.base = nil
      subject.failure = failure
    case nil:
      subject.base = nil
      subject.failure = nil
      // They are being decoded.
      if !shared.pages.isEmpty { return subject }
    }
    subject.version = shared.version
    return subject
  }
}

/// What a shown value was made from. While it stays the same, the writes need not be replayed.
private struct ShownState: Equatable {
  let shared: ObjectIdentifier
  let version: Int
  let hasBase: Bool
  let journal: Int?
}
