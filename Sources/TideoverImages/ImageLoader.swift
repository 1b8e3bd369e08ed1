import Foundation
import Tideover
import TideoverCache
import TideoverSupport

/// Loads thumbnails for the rows of a list. It never prompts, and never takes a slot from the user's own commands.
///
/// ```swift
/// let loader = ImageLoader(queue: queue)
/// let binding = ImageBinding(loader) { thumbnail in cell.show(thumbnail) }
/// binding.request = ImageRequest("/avatars/7", fit: 120)
/// ```
public final class ImageLoader: Sendable {
  /// The limits that a loader works by.
  public struct Configuration: Sendable {
    /// The most decoded bytes to keep in memory.
    public var maxMemoryBytes: Int = 64 << 20
    /// The most pixels that an image may have. A larger one is refused from its header.
    public var maxPixels: Int = 64_000_000
    /// The most requests in flight at once.
    public var maxConcurrentLoads: Int = 6
    /// How long before an image that failed is tried again, unless the network changes first.
    public var retryInterval: Duration = .seconds(60)
    /// How long before a URL that the server refused is tried again.
    public var deadLinkInterval: Duration = .seconds(600)

    /// Where warnings that memory is short come from. A test puts its own here.
    var observeMemoryPressure: @Sendable (@escaping @Sendable () -> Void) -> Registration? = {
      MemoryPressure.observe($0)
    }
  }

  private struct State {
    var table: LoadTable
    var handles: [Int: AnyCommandHandle] = [:]
    var registrations: [Registration] = []
    var alarm: (time: Duration, registration: Registration)?
    var isDraining: Bool = false
  }

  /// One core is left for the app.
  private let decoders: [DispatchQueue] = (0..<min(max(ProcessInfo.processInfo.activeProcessorCount - 1, 1), 4)).map {
    _ in
    DispatchQueue(label: "tideover.images", qos: .utility)
  }
  private let queue: CommandQueue
  private let maxPixels: Int
  private let state: Locked<State>

  /// Makes a loader with the base URL, recovery, sign-in, transport and disk cache of `queue`, and slots of its own.
  public init(queue: CommandQueue, configure: (inout Configuration) -> Void = { _ in }) {
    var configuration = Configuration()
    configure(&configuration)
    self.queue = queue.sibling(limit: configuration.maxConcurrentLoads)
    maxPixels = configuration.maxPixels
    state = Locked(State(table: LoadTable(configuration)))

    let network = queue.recovery.connectivity.observe { [weak self] status in
      if status.isOnline { self?.update { $0.retry(at: $1, allButDeadLinks: true) } }
    }
    let authenticator = queue.configuration.authenticator
    // A first sign-in is no change: it is what the waiting loads were waiting for.
    let account = authenticator?.observeAccount { [weak self] old, new in
      if old != nil || new == nil { self?.update { table, _ in table.accountChanged() } }
    }
    let credentials = authenticator?.observeCredentials { [weak self] in
      self?.update { $0.retry(at: $1, allButDeadLinks: true) }
    }
    let pressure = configuration.observeMemoryPressure { [weak self] in self?.removeAllFromMemory() }
    state.withLock { $0.registrations = [network, account, credentials, pressure].compactMap { $0 } }
  }

  /// The image if it is in memory. This starts no task and copies no pixels.
  public func cachedThumbnail(for request: ImageRequest) -> Thumbnail? {
    state.withLock { $0.table.memory.thumbnail(for: request) }
  }

  /// Wants an image until the registration ends. `receive` gets each failure and at last the image, on any thread.
  public func load(
    _ request: ImageRequest, receive: @escaping @Sendable (Result<Thumbnail, CommandFailure>) -> Void
  ) -> Registration {
    subscribe(to: request, receive)
  }

  /// Loads an image into memory at low priority, until the registration ends. A row that asks for it promotes it.
  public func prefetch(_ request: ImageRequest) -> Registration { subscribe(to: request, nil) }

  /// Waits for an image, or for its first failure.
  public func thumbnail(for request: ImageRequest) async throws -> Thumbnail {
    let promise = Promise<Thumbnail>()
    let registration = load(request) { promise.resolve($0.mapError { $0 }) }
    defer { registration.cancel() }
    return try await promise.valueUnlessCancelled()
  }

  /// The decoded bytes in memory.
  public var memoryBytes: Int { state.withLock { $0.table.memory.byteCount } }

  /// Empties the memory cache. On Apple platforms the loader does this by itself when the system is short of memory.
  public func removeAllFromMemory() { state.withLock { $0.table.memory = MemoryCache(limit: $0.table.memory.limit) } }

  private func subscribe(to request: ImageRequest, _ receive: LoadTable.Receiver?) -> Registration {
    var id = 0
    update { id = $0.subscribe(to: request, receive, at: $1) }
    return Registration { [self, id] in update { table, _ in table.unsubscribe(id, from: request.url) } }
  }

  /// One thread at a time carries out the actions, so that a load's cancellation cannot overtake its start.
  private func update(_ event: (inout LoadTable, Duration) -> Void) {
    let now = queue.recovery.clock.now
    let mustDrain = state.withLock { state in
      event(&state.table, now)
      defer { state.isDraining = true }
      return !state.isDraining
    }
    guard mustDrain else { return }
    while case let actions = state.withLock(takeActions), !actions.isEmpty {
      for action in actions { perform(action) }
    }
  }

  private func takeActions(_ state: inout State) -> [LoadTable.Action] {
    defer { state.table.actions = [] }
    state.isDraining = !state.table.actions.isEmpty
    if case let time = state.table.nextRetry, time != state.alarm?.time {
      state.alarm = time.map { time in
        (
          time,
          queue.recovery.clock.schedule(at: time) { [weak self] in
            self?.update { $0.retry(at: max($1, time), allButDeadLinks: false) }
          }
        )
      }
    }
    return state.table.actions
  }

  var tracker: WorkTracker { queue.recovery.tracker }

  private func perform(_ action: LoadTable.Action) {
    switch action {
    case .start(let url, let serial, let priority): start(url, serial: serial, priority)
    case .cancel(let serial): state.withLock { $0.handles[serial] }?.cancel()
    case .setPriority(let serial, let priority): state.withLock { $0.handles[serial] }?.priority = priority
    case .deliver(let receive, let result): receive(result)
    case .release: break
    }
  }

  private func start(_ url: String, serial: Int, _ priority: Priority) {
    var request = Request<[Int: Thumbnail]>.get(url).decoding { [self] response, _ in
      let sizes = state.withLock { $0.table.sizes(wantedOf: url) }
      // Even if nobody wants it any more, only an image that decodes may be stored.
      let pairs = try (sizes.isEmpty ? [1] : sizes).map {
        ($0, try Thumbnail(decoding: response.body, fit: $0, maxPixels: maxPixels))
      }
      return Dictionary(uniqueKeysWithValues: pairs)
    }
    request.http.headers["Accept"] = "image/webp, image/png, image/jpeg, */*;q=0.5"
    request.options.isExplicit = false
    request.options.usesEnvelope = false
    request.options.priority = priority
    request.options.settings[DecodingStage.self] = DecodingStage(decodeQueue: decoders[serial % decoders.count])
    if queue.configuration.cache != nil { request.options.cachePolicy = .staleOnFailure }
    let handle = queue.submit(request)
    state.withLock { $0.handles[serial] = handle }
    handle.promise.whenResolved { [self] result in
      _ = state.withLock { $0.handles.removeValue(forKey: serial) }
      update {
        $0.finished(
          url, serial: serial, result.mapError { $0 as? CommandFailure ?? CommandFailure(.cancelled) }, at: $1)
      }
    }
  }
}

/// Loads one image as an ordinary command, for when the user is waiting for it.
extension Request<Thumbnail> {
  /// A GET whose output is the image, shrunk to fit. An image of over `maxPixels` is refused from its header.
  public static func image(_ request: ImageRequest, maxPixels: Int = 64_000_000) -> Request {
    get(request.url).decoding { response, _ in
      try Thumbnail(decoding: response.body, fit: request.fit, maxPixels: maxPixels)
    }
    .with { options in
      options.usesEnvelope = false
      options.settings[DecodingStage.self] = DecodingStage(decodeQueue: .global())
    }
  }
}
