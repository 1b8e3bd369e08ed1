import Foundation
import Tideover
import TideoverSupport

/// Takes one read through the cache: look up, revalidate or share, store, and fall back.
final class CacheStage: CommandStage, StoredReplySource {
  private struct State {
    var key: ReplyStore.Key?
    var stored: StoredReply?
    var fetch: SharedFetch?
    var membership: Registration?
    /// When this command's own attempt began, while it has the fetch's turn.
    var turnBegan: Date?
    var wasConfirmed: Bool = false
  }

  /// How often a command gives up its slot to wait for an identical one. Each time that one fails, all who waited for it
  /// go back in the queue, so without a bound 1,000 failing commands would cost a million steps.
  private static let maxWaitsWithoutSlot: Int = 3

  private let cache: HTTPCache
  private let command: any SubmittedCommand
  private let policy: CachePolicy
  private let topics: Set<String>
  private let resource: Data
  private let state: Locked<State> = Locked(State())
  private let waitsWithoutSlot: Locked<Int> = Locked(0)

  init(_ cache: HTTPCache, _ command: any SubmittedCommand) {
    self.cache = cache
    self.command = command
    policy = command.options.cachePolicy
    topics = command.options.topics
    resource = Data(resourceOf: command.request)
  }

  var lookup: (any StoredReplySource)? { self }

  func lookUp(offer: (HTTPResponse) async -> Bool) async throws -> Bool {
    let identity = try? await command.authenticator?.identity()
    var stored: StoredReply?
    // With nobody signed in there is nobody whose replies to look at.
    if command.authenticator == nil || identity != nil {
      let key = join(account: identity?.account, credentials: identity?.credentials).key
      if policy != .reload { stored = await cache.store.reply(key, for: command.request, topics: topics, at: now) }
      state.withLock { $0.stored = stored }
    }
    if let stored, await serve(stored, offer) { return false }
    guard policy != .cacheOnly, !requestControl.has("only-if-cached") else { throw CommandFailure(.notCached) }
    return stored.map(mayFallBack) ?? false
  }

  func exchange(_ request: HTTPRequest, in attempt: any StageAttempt, send: (HTTPRequest) async throws -> HTTPResponse)
    async throws -> HTTPResponse
  {
    let fetch = join(account: attempt.credentials?.account, credentials: attempt.credentials).fetch
    if let shared = try await replyOrTurn(in: fetch, attempt) { return shared }
    let stored = state.withLock { state in
      state.turnBegan = now
      state.wasConfirmed = false
      return state.stored
    }
    // On any other method, a validator is a precondition, and a match is answered with 412.
    guard request.method == .get, let stored, let conditional = stored.conditional(request) else {
      return try await send(request)
    }
    let response = try await send(conditional)
    guard response.status == 304 else { return response }
    guard let confirmed = stored.confirmed(by: response) else { return try await send(request) }
    state.withLock { $0.wasConfirmed = true }
    return confirmed
  }

  func attemptEnded(_ report: any AttemptReport) async -> RetryAdvice {
    switch report.result {
    case .success(let response): await store(response)
    case .failure(let failure): attemptFailed(with: failure)
    }
    return .usual
  }

  /// Returns an identical command's reply, or nil when it is this one's turn to send, which it must end with `endTurn`.
  private func replyOrTurn(in fetch: SharedFetch, _ attempt: any StageAttempt) async throws -> HTTPResponse? {
    while let leader = fetch.followOrLead() {
      let keepsSlot = waitsWithoutSlot.withLock { waits in
        waits += 1
        return waits > Self.maxWaitsWithoutSlot
      }
      if keepsSlot, try await leader.valueUnlessCancelled() == nil { continue }
      return try await attempt.shareRequest(leader.valueUnlessCancelled)
    }
    return nil
  }

  private func store(_ response: HTTPResponse) async {
    let current = state.current
    guard let began = current.turnBegan, let key = current.key, let fetch = current.fetch else { return }
    var reply = StoredReply(response, to: command.request, requested: began, received: now)
    // The jar adds its header later than this can see.
    if command.queue.configuration.cookies != nil, reply?.varyNames.contains("cookie") == true { reply = nil }
    // No later lookup could tell whose reply this is, or which variant.
    let deciding = ["Authorization", "Cookie"] + (reply?.varyNames ?? [])
    if deciding.contains(where: response.computedRequestHeaders.contains) { reply = nil }
    await cache.store.set(reply, key, for: command.request, topics: fetch.topics) { !fetch.isInvalidated }
    endTurn(with: response)
  }

  private func attemptFailed(with failure: CommandFailure) {
    let current = state.current
    let isGone = failure.kind == .status && [404, 410].contains(failure.response?.status)
    // A stored body that no longer decodes would otherwise be confirmed, and fail, for ever.
    if let key = current.key, current.stored != nil, isGone || current.wasConfirmed {
      state.withLock { $0.stored = nil }
      cache.store.remove(key)
    }
    endTurn(with: nil)
  }

  func fallback(for failure: CommandFailure) -> HTTPResponse? {
    guard let stored = state.withLock({ $0.stored }), mayFallBack(on: stored) else { return nil }
    let isOwnDoing: Bool = [.accountChanged, .signInRequired, .prerequisite, .invalidRequest, .middleware].contains(
      failure.kind)
    let status = failure.response?.status ?? 500
    let isRefusal =
      failure.layer == .application || (failure.kind == .status && status < 500 && status != 429 && status != 408)
    return isOwnDoing || isRefusal ? nil : stored.served(at: now)
  }

  func commandFinished() { state.withLock { $0.membership }?.cancel() }

  private var now: Date { command.queue.recovery.clock.date }

  private var requestControl: CacheControl {
    var headers = command.request.headers
    if !headers.contains("Cache-Control") { headers["Cache-Control"] = headers["Pragma"] }
    return CacheControl(headers)
  }

  /// Returns whether the command has been completed with the stored reply.
  private func serve(_ stored: StoredReply, _ offer: (HTTPResponse) async -> Bool) async -> Bool {
    guard policy != .revalidate else { return false }
    let control = requestControl
    let isUsable = policy == .cacheOnly || stored.isUsable(for: control, at: now)
    let revalidatesLater =
      !isUsable && cache.configuration.revalidatesInBackground && !control.has("no-cache") && !control.has("max-age")
      && stored.isWithin("stale-while-revalidate", at: now)
    guard isUsable || revalidatesLater else { return false }
    guard await offer(stored.served(at: now)) else {
      state.withLock { $0.stored = nil }
      return false
    }
    if revalidatesLater {
      var options = command.options
      options.cachePolicy = .revalidate
      options.isExplicit = false
      options.priority = .low
      command.resubmit(with: options)
    }
    return true
  }

  private func mayFallBack(on stored: StoredReply) -> Bool {
    guard policy != .staleOnFailure else { return stored.mayBeServedStale }
    return policy == .followProtocol && stored.isWithin("stale-if-error", of: requestControl, at: now)
  }

  /// Settles whose request this is. It can differ between the lookup and an attempt, as when a login came between.
  private func join(account: String?, credentials: Credentials?) -> (key: ReplyStore.Key, fetch: SharedFetch) {
    let headers = command.request.headers
    let owner = HTTPCache.owner(account: account, token: credentials?.token, headers: headers)
    let key = ReplyStore.Key(url: resource, owner: owner)
    let current = state.current
    if current.key == key, let fetch = current.fetch { return (key, fetch) }
    let (fetch, membership) = cache.join(key.url, .init(owner: key.owner, headers: headers, policy: policy))
    fetch.add(topics)
    state.exchange(State(key: key, fetch: fetch, membership: membership))
    return (key, fetch)
  }

  private func endTurn(with reply: HTTPResponse?) {
    let fetch = state.withLock { state in
      defer { state.turnBegan = nil }
      return state.turnBegan == nil ? nil : state.fetch
    }
    fetch?.endTurn(with: reply)
  }
}
