import Foundation
import TideoverSupport

/// Runs commands, a limited number at a time, and sees each through any trouble to exactly one result.
///
/// ```swift
/// let queue = CommandQueue(baseURL: api) { $0.recovery = recovery }
/// let accounts = try await queue.run(Request<[Account]>.get("/accounts"))
/// ```
public final class CommandQueue: Sendable {
  /// The center that handles this queue's trouble.
  public let recovery: RecoveryCenter

  /// Its name in the center's scheduler.
  let id: QueueID
  let planner: Planner
  let pipeline: Pipeline
  let observers: QueueObservers
  /// What other modules keep for as long as the queue lives.
  package let companions: Locked<TypedBag> = Locked(TypedBag())
  /// Told of each ``cancelAll()``, for work that has no command at the moment.
  package let cancellations: Broadcast<Void> = Broadcast()

  private let baseURL: URL?
  private let signInWatch: Registration?
  private let changeWatches: [Registration]

  /// Makes a queue whose commands' paths are appended to `baseURL`.
  public init(baseURL: URL? = nil, configure: (inout Configuration) -> Void = { _ in }) {
    var configuration = Configuration()
    configure(&configuration)
    self.baseURL = baseURL
    recovery = configuration.recovery ?? RecoveryCenter()
    planner = Planner(baseURL: baseURL, configuration: configuration)
    observers = QueueObservers(notificationCenter: configuration.notificationCenter, log: configuration.log)
    let computedHeaders = configuration.headersForAttempt.map {
      [ComputedHeaders(home: baseURL.flatMap(Origin.init), compute: $0)]
    }
    pipeline = Pipeline(
      transport: configuration.transport ?? Self.sharedTransport,
      middleware: (computedHeaders ?? []) + configuration.middleware,
      coder: configuration.coder, maxRedirects: configuration.maxRedirects,
      followsRedirect: configuration.followsRedirect, clock: recovery.clock, recorder: configuration.recorder,
      log: configuration.log)
    recovery.engine.transports.add(pipeline)
    changeWatches = configuration.settings.values.compactMap { [recovery] setting in
      (setting as? any ChangeFollower).map { follower in recovery.changeLog.changes.observe { follower.follow($0) } }
    }

    let prober = ProbeWorker(planner: planner, pipeline: pipeline, engine: recovery.engine)
    let healthCheck = prober.healthCheck.map { [planner] in planner.spec(for: $0, Submission(isExplicit: false)) }
    (id, signInWatch) = recovery.engine.addQueue(
      limit: configuration.maxConcurrentCommands, authenticator: configuration.authenticator, healthCheck: healthCheck,
      prober: prober)
    configuration.authenticator?.register(self)
    if let recorder = configuration.recorder { configuration.authenticator?.register(recorder) }
    for setting in configuration.settings.values {
      if let data = (setting as? any AccountDataSetting)?.accountData { configuration.authenticator?.register(data) }
      (setting as? any ProcessFollower)?.follow(recovery.process)
    }
  }

  // An unfinished command keeps its queue alive, so there is none by now.
  deinit { engine.send(.removeQueue(id)) }

  /// Runs a command and returns its output. Cancelling the task cancels the command.
  ///
  /// It throws ``CommandFailure``, or `CancellationError` if it was cancelled and no write can have landed.
  @discardableResult
  public func run<C: Command>(_ command: C) async throws -> C.Output {
    try Task.checkCancellation()
    return try await submit(command).value
  }

  /// Queues a command at once. It starts after all of `prerequisites` have succeeded, and fails if one does not.
  @discardableResult
  public func submit<C: Command>(_ command: C, after prerequisites: [AnyCommandHandle] = []) -> CommandHandle<C.Output>
  {
    submit(command, Submission(prerequisites: prerequisites))
  }

  /// Says that the server's data has changed, as when a push has come. A write does this by itself.
  ///
  /// Every read with one of these ``CommandOptions/topics`` turns stale, in the cache too. What is on screen is read again.
  ///
  /// ```swift
  /// queue.invalidate(["notes", "note 7"])
  /// ```
  public func invalidate(_ topics: Set<String>) { recovery.changeLog.record(topics: topics) }

  /// Starts no more attempts until ``resume()``. Those in flight finish, and logins and refreshes still run.
  public func pause() { engine.send(.setPaused(id, true)) }

  /// Lets attempts start again.
  public func resume() { engine.send(.setPaused(id, false)) }

  /// Cancels every unfinished command, and every live connection.
  public func cancelAll() {
    cancellations.send(())
    engine.send(.cancelAll(id))
  }

  /// Whether the queue is paused.
  public var isPaused: Bool { engine.read { $0.admission.queues[id].isPaused } }

  /// The most attempts in flight at once; at least 1. Open streams, and commands that share a request, are not counted.
  public var maxConcurrentCommands: Int {
    get { engine.read { $0.admission.queues[id].limit } }
    set { engine.send(.setLimit(id, newValue)) }
  }

  /// The number of unfinished explicit commands other than open streams, for an activity indicator.
  public var activityCount: Int { engine.read { $0.admission.queues[id].activity } }

  /// The activity count now and after each change.
  public var activityCounts: AsyncStream<Int> { observers.activity.updates { $0 } }

  /// Every later completion of a command of one type, whoever submitted it.
  public func completions<C: Command>(of type: C.Type) -> AsyncStream<Completion<C>> {
    observers.completions.stream { $0 as? Completion<C> }
  }

  /// Every later step of every command, for logs and metrics. A reader that falls 10,000 behind loses the oldest.
  public var events: AsyncStream<CommandEvent> { observers.events.stream(buffering: .bufferingNewest(10_000)) { $0 } }

  /// A queue like this one, with slots of its own, and perhaps on another center.
  package func sibling(limit: Int, on center: RecoveryCenter? = nil) -> CommandQueue {
    CommandQueue(baseURL: baseURL) { sibling in
      sibling = configuration
      sibling.recovery = center ?? recovery
      sibling.maxConcurrentCommands = limit
      sibling.notificationCenter = nil
    }
  }

  package var configuration: Configuration { planner.configuration }

  package var transport: any Transport { pipeline.transport }

  var engine: Engine { recovery.engine }

  /// One pool of connections, and one thread, for all queues that name no transport.
  private static let sharedTransport: SystemTransport = SystemTransport()
}
