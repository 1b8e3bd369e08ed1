import Foundation
import TideoverSupport

/// Takes one attempt through middleware, redirects and the transport, and records what really went on the wire.
///
/// Delivery is judged from that record, never from what a middleware returns or throws.
/// The steps between waits are kept out of line, or their temporaries would swell the frames that a task allocates.
final class Exchange: Sendable {
  /// One request of the attempt: the first, or one that a redirect asked for.
  private struct Hop {
    var request: HTTPRequest
    var url: AbsoluteURL
    var leftOrigin: Bool
    var sink: HopSink?
    /// What the delivery goes back to if this hop proves unsent.
    var earlierDelivery: Delivery = .notSent
  }

  private let plan: Plan
  private let pipeline: Pipeline
  private let setting: Setting
  private let state: Locked<Record>

  init(_ plan: Plan, pipeline: Pipeline, setting: Setting) {
    self.plan = plan
    self.pipeline = pipeline
    self.setting = setting
    state = Locked(Record(delivery: setting.resultFetch == nil ? .notSent : .unknown, resultFetch: setting.resultFetch))
  }

  var record: Record { state.current }

  /// What a write may have changed, by RFC 9111, section 4.4.
  func changedURLs(after response: HTTPResponse?) -> [AbsoluteURL] {
    let record = record
    guard plan.request.method.isWrite, record.delivery == .unknown else { return [] }
    let named = ["Location", "Content-Location"].compactMap { name in
      response?.headers[name].flatMap { try? plan.url.resolving($0) }
    }
    let final = response?.finalURL.flatMap { try? AbsoluteURL($0) }
    return ([plan.url, record.resultFetch?.url, final].compactMap { $0 } + named).filter {
      $0.origin == plan.url.origin
    }
  }

  /// Makes the attempt, and returns the reply that it ends with.
  func perform() async throws -> HTTPResponse {
    let request = setting.resultFetch?.request ?? plan.request
    var response =
      plan.hooks == nil && pipeline.middleware.isEmpty ? try await send(request) : try await passThroughHooks(request)
    if plan.isWrite, !plan.options.acceptsPageAfterRedirect { response.followsWrite = record.resultFetch != nil }
    return response
  }

  func verdict<Output>(on response: HTTPResponse, coder: Coder, decode: (HTTPResponse) throws -> Output)
    -> Judge.Verdict<Output>
  {
    // The usual case needs no judge: with no envelope and no doubt, an accepted reply that decodes is a success.
    guard coder.envelope == nil, !setting.isInDoubt, plan.options.accepts(response.status) else {
      return judge(coder).judge(response, decode: decode)
    }
    do { return .success(try decode(response)) } catch { return judge(coder).judge(response) { _ in throw error } }
  }

  /// Judges what `perform` threw, in the task that called it.
  func verdict<Output>(on error: any Error) -> Judge.Verdict<Output> {
    .failure(judge(pipeline.coder).judge(error, wasInterrupted: Task.isCancelled))
  }

  private func judge(_ coder: Coder) -> Judge {
    Judge(plan: plan, coder: coder, record: record, isInDoubt: setting.isInDoubt, clock: pipeline.clock)
  }

  private func passThroughHooks(_ request: HTTPRequest) async throws -> HTTPResponse {
    guard let hooks = plan.hooks else { return try await pass(request, to: 0) }
    let attempt = HookedAttempt(
      request: request, number: setting.startCount, isRestart: setting.isRestart, isInDoubt: setting.isInDoubt,
      credentials: setting.credentials
    ) { [monitor = setting.monitor] in monitor?.stopTimeout() }
    return try await hooks.exchange(attempt) { try await pass($0, to: 0) }
  }

  private func pass(_ request: HTTPRequest, to index: Int) async throws -> HTTPResponse {
    guard index < pipeline.middleware.count else { return try await send(request) }
    let context = MiddlewareContext(request: request, attempt: setting.number) {
      try await self.pass($0, to: index + 1)
    }
    return try await pipeline.middleware[index].intercept(context)
  }

  private func send(_ first: HTTPRequest) async throws -> HTTPResponse {
    if plan.isWrite, setting.resultFetch == nil, !pipeline.middleware.isEmpty { try claimWrite() }
    defer { if plan.isWrite { state.withLock { $0.isSending = false } } }
    var hop = try firstHop(first)
    for _ in 0...max(pipeline.maxRedirects, 0) {
      let context = try depart(&hop)
      var response: HTTPResponse
      do { response = try await pipeline.transport.send(context) } catch { throw fail(hop, with: error) }
      try arrive(hop, with: &response)
      guard try follow(response, from: &hop) else { return response }
    }
    throw tooManyRedirects()
  }

  @inline(never)
  private func firstHop(_ first: HTTPRequest) throws -> Hop {
    let isUntouched = pipeline.middleware.isEmpty && plan.hooks == nil && setting.resultFetch == nil
    let (request, url) = isUntouched ? (first, plan.url) : try first.checked()
    var hop = Hop(request: request, url: url, leftOrigin: setting.resultFetch != nil && url.origin != plan.url.origin)
    if hop.leftOrigin { hop.request.headers.removeAll { !HTTPHeaders.isHarmless($0) } }
    return hop
  }

  /// A middleware may call `proceed` twice, but not so that a write could land twice.
  private func claimWrite() throws {
    try state.withLock { record in
      guard !record.isSending, record.delivery != .unknown else {
        throw CommandFailure(.middleware, detail: "A middleware tried to repeat a write that may have been applied.")
      }
      record.isSending = true
    }
  }

  /// Makes the transport's context, and records that the request may be on the wire from now on.
  @inline(never)
  private func depart(_ hop: inout Hop) throws -> TransportContext {
    let url = hop.url
    var context = TransportContext(request: hop.request)
    context.maxBodyBytes = plan.maxBodyBytes
    context.timeout = plan.timeout
    hop.sink = plan.hooks?.sink.map {
      HopSink($0, url: url, accepted: plan.options.acceptedStatuses, monitor: setting.monitor)
    }
    context.sink = hop.sink
    setConnectionRules(for: hop, in: &context)
    if let monitor = setting.monitor, let body = hop.request.body, body.isStreamed {
      let total = body.count
      context.onUpload = { monitor.progressed(TransferProgress(isUpload: true, completedBytes: $0, totalBytes: total)) }
      context.onUpload?(0)
    }
    let credentials = !hop.leftOrigin && url.origin == plan.url.origin ? setting.credentials : nil
    if let (jar, owner) = plan.cookies, let cookies = jar.header(for: url, owner: owner) {
      context.request.headers["Cookie"] = (hop.request.headers["Cookie"].map { $0 + "; " } ?? "") + cookies
    }
    if let credentials { try setting.authorize?(&context.request, credentials) }
    if let replayGuard = setting.replayGuard, hop.request.method.isWrite, !hop.leftOrigin {
      let token = credentials?.token ?? hop.request.headers["Authorization"]
      try replayGuard.check(token: token, isReplay: setting.isInDoubt)
      state.withLock { $0.keyedToken = token }
    }
    guard setting.supervisor.mayTransmit() else { throw TransportError(.cancelled, stage: .notSent) }
    state.withLock { record in
      (hop.earlierDelivery, record.delivery) = (record.delivery, .unknown)
      record.reachedTransport = true
      record.leftOrigin = hop.leftOrigin
      record.wasAuthorized = credentials != nil
      if let credentials { record.secret = credentials.token }
    }
    return context
  }

  /// Tells the transport which connections this hop may use, and when it may be ended.
  private func setConnectionRules(for hop: Hop, in context: inout TransportContext) {
    let hasWriteMethod = hop.request.method.isWrite
    // Another origin gets no key, so a keyed write is not repeatable there.
    let hasLostKey = hop.leftOrigin && hasWriteMethod && setting.replayGuard != nil
    context.restartRule = hasLostKey ? .never : setting.restartRule
    context.isDeclaredWrite = plan.isWrite && !plan.request.method.isWrite
    context.needsNewConnection = setting.isOffline && context.isFragile
    context.connectsInHaste = setting.isOffline && setting.hasFallback
    context.supervisor = self
  }

  @inline(never)
  private func arrive(_ hop: Hop, with response: inout HTTPResponse) throws {
    do { try hop.sink?.catchUp(with: &response) } catch { throw TransportError.local(error, stage: .replying) }
    response.finalURL = hop.url.text
    if let (jar, owner) = plan.cookies { jar.receive(response, from: hop.url, owner: owner) }
    state.withLock { [status = response.status] record in
      record.wasAnswered = record.wasAnswered || !hop.leftOrigin
      guard record.resultFetch == nil else { return }
      record.status = status
      if (400...499).contains(status), !record.wasMoved { record.delivery = .refused }
    }
  }

  /// Only a transport's own error can prove that nothing was sent.
  @inline(never)
  private func fail(_ hop: Hop, with error: any Error) -> any Error {
    if let error = error as? TransportError {
      if error.stage == .notSent { state.withLock { $0.delivery = hop.earlierDelivery } }
      return error.refusal ?? error
    }
    let cause = error as NSError
    var wrapped = TransportError(error is CancellationError ? .cancelled : .connectionLost, stage: .sent)
    (wrapped.domain, wrapped.code) = (cause.domain, cause.code)
    return wrapped
  }

  /// Points the hop at where the response redirects to. Returns false if the response is the final one.
  @inline(never)
  private func follow(_ response: HTTPResponse, from hop: inout Hop) throws -> Bool {
    guard (301...308).contains(response.status), !plan.options.accepts(response.status),
      let redirect = try RedirectRules(plan: plan, policy: pipeline.followsRedirect).redirect(
        for: response, to: hop.request, at: hop.url, isFetchingResult: record.resultFetch != nil)
    else { return false }
    hop.leftOrigin = hop.leftOrigin || redirect.url.origin != hop.url.origin
    (hop.request, hop.url) = (redirect.request, redirect.url)
    state.withLock { record in
      if redirect.followsWrite, !plan.role.isSignIn {
        record.resultFetch = redirect
      } else if redirect.repeatsWrite {
        record.wasMoved = true
      } else if record.resultFetch == nil, !record.wasMoved {
        // The server did not act on this hop, so the next one carries the request.
        record.delivery = .notSent
      }
    }
    return true
  }

  @inline(never)
  private func tooManyRedirects() -> any Error {
    state.withLock { $0.delivery = .unknown }
    return CommandFailure(.redirect, detail: "There were more than the limit of \(pipeline.maxRedirects) redirects.")
  }
}

extension Exchange: RequestSupervisor {
  func moved(bytes: Int) { setting.supervisor.moved(bytes: bytes) }

  func confirmDeparture() throws {
    let record = record
    if record.resultFetch == nil, setting.isInDoubt {
      try setting.replayGuard?.check(token: record.keyedToken, isReplay: true)
    }
    guard setting.supervisor.mayTransmit() else { throw TransportError(.cancelled, stage: .notSent) }
  }
}
