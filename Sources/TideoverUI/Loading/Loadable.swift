import Tideover
import TideoverCache
import TideoverSupport

/// Where a ``Loadable`` stands.
public struct LoadPhase: Sendable, Hashable, CustomStringConvertible {
  /// The phase's name.
  public let description: String

  /// There is nothing to show yet.
  public static let loading: LoadPhase = LoadPhase(description: "loading")
  /// The value is current.
  public static let fresh: LoadPhase = LoadPhase(description: "fresh")
  /// The value is an older one, and its age should be shown.
  public static let stale: LoadPhase = LoadPhase(description: "stale")
  /// There is no value, only a failure.
  public static let failed: LoadPhase = LoadPhase(description: "failed")
}

/// A screen's data. With a cache on the queue, it shows what is stored at once and then brings it up to date.
///
/// It is emptied when its account signs out, and loads again for the next one.
@MainActor
public final class Loadable<Value: Sendable>: PresentationModel {
  private struct State {
    var value: Value?
    var isStale: Bool = false
    /// When the server sent or confirmed the value, on the recovery center's clock.
    var time: Duration = .zero
    var failure: CommandFailure?
    var fetch: (task: Registration, done: Promise<Void>)?
  }

  /// The latest value. It stays while a refresh waits, and after one has failed.
  public var value: Value? { state.value }
  /// Why the last load or refresh failed.
  public var failure: CommandFailure? { state.failure }
  /// Whether a request is running, or waiting for recovery.
  public var isRefreshing: Bool { state.fetch != nil }
  /// How long ago the server sent or confirmed the value.
  public var age: Duration? { value == nil ? nil : queue.recovery.clock.now - state.time }
  /// Where it stands.
  public var phase: LoadPhase {
    value != nil ? (state.isStale ? .stale : .fresh) : failure != nil && !isRefreshing ? .failed : .loading
  }

  private var state: State = State() { willSet { willChange() } }
  private let queue: CommandQueue
  private let run: @Sendable (CachePolicy) async throws -> Cached<Value>
  private var isWanted: Bool = false
  private var accountWatch: Registration?

  /// Makes a loadable that has not started.
  public init(_ command: some Command<Value>, on queue: CommandQueue) {
    let request = try? queue.resolve(command.makeRequest(using: queue.configuration.coder), options: command.options)
    let isCached = queue.configuration.cache != nil && request?.request.method == .get
    self.queue = queue
    run = { policy in
      guard isCached || policy != .cacheOnly else { throw CommandFailure(.notCached) }
      var command = command.withAge(isCached ? policy : nil)
      // A miss is nothing to tell a failure listener about.
      if policy == .cacheOnly { command.options.isExplicit = false }
      return try await queue.run(command)
    }
    super.init()
    if request?.needsSignIn == true {
      accountWatch = queue.configuration.authenticator?.observeAccount {
        [weak self, tracker = queue.recovery.tracker] old, new in
        tracker.startOnMainActor { [self] in self?.accountChanged(from: old, to: new) }
      }
    }
  }

  deinit { state.fetch?.done.resolve(.success(())) }

  /// Starts loading, unless it is under way or the value is fresh. Call it when the screen appears.
  public func load() { if !isRefreshing, phase != .fresh { start(looksFirst: value == nil) } }

  /// Asks the server, for pull-to-refresh. It returns when that ends, or after `patience`; the request then goes on.
  public func refresh(patience: Duration = .seconds(5)) async {
    if !isRefreshing { start(looksFirst: false) }
    let wait = Promise<Void>()
    state.fetch?.done.whenResolved(wait.resolve)
    let clock = queue.recovery.clock
    let timer = clock.schedule(at: clock.now + patience) { wait.resolve(.success(())) }
    try? await wait.valueUnlessCancelled()
    timer.cancel()
    if isRefreshing, !Task.isCancelled, value != nil { state.isStale = true }
  }

  private func start(looksFirst: Bool) {
    isWanted = true
    let done = Promise<Void>()
    let task = queue.recovery.tracker.startOnMainActor { [weak self, run] in
      defer { done.resolve(.success(())) }
      let stored = looksFirst ? try? await run(.cacheOnly) : nil
      guard !Task.isCancelled else { return }
      if let stored { self?.receive(.success(stored)) }
      if stored?.isStale != false {
        let result = await Result { try await run(.revalidate) }
        guard !Task.isCancelled else { return }
        self?.receive(result)
      }
      self?.state.fetch = nil
    }
    state.fetch = (task.registration, done)
  }

  private func receive(_ result: Result<Cached<Value>, any Error>) {
    switch result {
    case .success(let cached):
      let time = queue.recovery.clock.now - (cached.age ?? .zero)
      state = State(value: cached.value, isStale: cached.isStale, time: time, fetch: state.fetch)
    case .failure(let error):
      state.isStale = true
      state.failure = error as? CommandFailure ?? CommandFailure(.cancelled, message: "The request was cancelled.")
    }
  }

  /// A first sign-in is no change: it is what a waiting load was waiting for.
  private func accountChanged(from old: String?, to new: String?) {
    if old != nil { state = State() }
    if isWanted, new != nil { load() }
  }
}
