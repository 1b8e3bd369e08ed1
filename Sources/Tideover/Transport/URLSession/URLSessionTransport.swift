import Foundation
import TideoverSupport

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

/// The transport for Apple platforms. It also builds on Linux, whose URLSession cannot keep every delivery rule.
public final class URLSessionTransport: Transport {
  private struct State {
    let configuration: URLSessionConfiguration
    /// Where new requests go. Nil until the next one needs a session.
    var current: ManagedSession?
    /// The requests in flight, in this session and in those that it has replaced.
    var running: [ObjectIdentifier: (exchange: SessionExchange, task: URLSessionTask)] = [:]
  }

  /// In seconds. It is over eleven days, and still fits where Linux's URLSession counts milliseconds.
  private static let maxTimeout: Double = 1e6

  let options: TransportOptions
  private let state: Locked<State>

  /// Makes a transport from a copy of `configuration` with the cache, cookies and stored credentials turned off.
  public init(
    configuration: URLSessionConfiguration = .ephemeral, configure: (inout TransportOptions) -> Void = { _ in }
  ) {
    var options = TransportOptions()
    configure(&options)
    #if os(Linux)
    OpenSSLLifetime.extend()
    #endif
    let own = configuration.copy() as? URLSessionConfiguration ?? .ephemeral
    own.prepare(for: options)
    self.options = options
    state = Locked(State(configuration: own))
  }

  /// Sends one request.
  public func send(_ context: TransportContext) async throws -> HTTPResponse {
    var (checked, url) = try context.checkedRequest()
    try options.checkSupport(for: url.origin)
    #if !canImport(Darwin)
    guard context.socket == nil else {
      throw TransportError(
        .invalidRequest, stage: .notSent, detail: "On Linux, only CurlTransport carries a WebSocket.")
    }
    #endif
    let upload = if let body = checked.body { try await context.uploadFile(for: body) } else { UploadFile?.none }
    if upload != nil {
      checked.body = nil
      checked.headers["Content-Length"] = nil
    }
    var request = try URLRequest(checked)
    // URLSession's timer runs on during a suspension, so where the queue keeps the time it is left to the queue.
    request.timeoutInterval = min(context.supervisor == nil ? context.timeout.seconds : .infinity, Self.maxTimeout) + 1
    request.httpShouldHandleCookies = false
    request.limitCost(
      allowsExpensiveNetwork: context.allowsExpensiveNetwork, allowsConstrainedNetwork: context.allowsConstrainedNetwork
    )
    guard !Task.isCancelled else { throw TransportError(.cancelled, stage: .notSent) }

    let origin = url.origin
    let managed = session(for: context, to: origin)
    let health = managed.health
    let exchange = SessionExchange(context, uploading: upload, maxHeaderBytes: options.maxHeaderBytes) {
      health.withLock { $0.heard(from: origin, at: SystemClock.seconds) }
    }
    var failure: TransportError.Kind?
    defer { health.withLock { $0.requestEnded(to: origin, failure: failure, at: SystemClock.seconds) } }
    let task = makeTask(for: request, as: exchange, in: managed.session)
    do { return try await run(task, as: exchange, in: managed) } catch let error as TransportError {
      failure = error.kind
      throw error
    }
  }

  /// Sends later requests to a new session, and ends the ones that can start again there. Other writes finish where
  /// they are.
  public func networkChanged(_ change: NetworkChange) {
    let (_, running) = state.withLock { ($0.current.take(), Array($0.running.values)) }
    for (exchange, task) in running where exchange.abandonForNetworkChange() { task.cancel() }
  }

  private func session(for context: TransportContext, to origin: Origin) -> ManagedSession {
    let now = SystemClock.seconds
    // The old session is returned too, so that it is released outside the lock.
    let (session, _) = state.withLock { state in
      let old = state.current
      let isSuspect = old?.health.withLock {
        $0.isSuspect(for: origin, isFragile: context.isFragile, isOffline: context.needsNewConnection, at: now)
      }
      let session =
        (isSuspect == true ? nil : old) ?? ManagedSession(configuration: state.configuration, options: options)
      state.current = session
      session.health.withLock { $0.requestBegan(to: origin, at: now) }
      return (session, old)
    }
    return session
  }

  /// It uses the callback API, because the async one can deadlock on cancellation on Linux.
  private func makeTask(for request: URLRequest, as exchange: SessionExchange, in session: URLSession) -> URLSessionTask
  {
    #if canImport(Darwin)
    if let socket = exchange.socket { return socket.makeTask(for: request, in: session) }
    #endif
    return exchange.upload.map { session.uploadTask(with: request, fromFile: $0.url) }
      ?? session.dataTask(with: request)
  }

  private func run(_ task: URLSessionTask, as exchange: SessionExchange, in managed: ManagedSession) async throws
    -> HTTPResponse
  {
    state.withLock { $0.running[ObjectIdentifier(exchange)] = (exchange, task) }
    defer { state.withLock { $0.running[ObjectIdentifier(exchange)] = nil } }
    return try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { continuation in
        guard exchange.begin(continuation) else { return task.cancel() }
        managed.delegate.register(exchange, for: task)
        task.resume()
      }
    } onCancel: {
      exchange.cancel()
      #if canImport(Darwin)
      exchange.socket?.sayGoodbye(on: task)
      #endif
      task.cancel()
    }
  }
}
