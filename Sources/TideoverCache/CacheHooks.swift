import Foundation
import Tideover
import TideoverSupport

/// Takes one GET through the cache: look up, revalidate or share, store, and fall back.
final class CacheHooks: CommandHooks {
  private struct State {
    var key: ReplyStore.Key?
    var stored: StoredReply?
    var fetch: SharedFetch?
    var membership: Registration?
    /// When this command's own attempt began, while it has the fetch's turn.
    var turnBegan: Date?
    var wasConfirmed: Bool = false
  }

  private let cache: HTTPCache
  private let context: CacheContext
  private let policy: CachePolicy
  private let state: Locked<State> = Locked(State())

  init(_ cache: HTTPCache, _ context: CacheContext) {
    self.cache = cache
    self.context = context
    policy = context.options.cachePolicy
  }

  var looksUp: Bool { true }

  func lookUp(offer: (HTTPResponse) async -> Bool) async throws -> Bool {
    let identity = try? await context.signIn?.identity()
    var stored: StoredReply?
    // With nobody signed in there is nobody whose replies to look at.
    if context.signIn == nil || identity != nil {
      let key = join(account: identity?.account, credentials: identity?.credentials).key
      if policy != .reload { stored = await cache.store.reply(key, for: context.request, at: now) }
      state.withLock { $0.stored = stored }
    }
    if let stored, await serve(stored, offer) { return false }
    guard policy != .cacheOnly, !requestControl.has("only-if-cached") else { throw CommandFailure(.notCached) }
    return stored.map(mayFallBack) ?? false
  }

  func exchange(_ attempt: HookedAttempt, send: (HTTPRequest) async throws -> HTTPResponse) async throws -> HTTPResponse
  {
    let fetch = join(account: attempt.credentials?.account, credentials: attempt.credentials).fetch
    if let shared = try await fetch.replyOrTurn() { return shared }
    let stored = state.withLock { state in
      (state.turnBegan, state.wasConfirmed) = (now, false)
      return state.stored
    }
    guard let stored, let conditional = stored.conditional(attempt.request) else {
      return try await send(attempt.request)
    }
    let response = try await send(conditional)
    guard response.status == 304 else { return response }
    guard let confirmed = stored.confirmed(by: response) else { return try await send(attempt.request) }
    state.withLock { $0.wasConfirmed = true }
    return confirmed
  }

  func didValidate(_ response: HTTPResponse) async {
    let current = state.current
    guard let began = current.turnBegan, let key = current.key, let fetch = current.fetch else { return }
    var reply = StoredReply(response, to: context.request, requested: began, received: now)
    // The jar adds its header later than this can see.
    if context.usesCookieJar, reply?.varyNames.contains("cookie") == true { reply = nil }
    await cache.store.set(reply, key, for: context.request) { !fetch.isInvalidated }
    endTurn(with: response)
  }

  func didFail(_ failure: CommandFailure, attempt: Int, isInDoubt: Bool) -> RetryAdvice {
    let current = state.current
    let isGone = failure.kind == .status && [404, 410].contains(failure.response?.status)
    // A stored body that no longer decodes would otherwise be confirmed, and fail, for ever.
    if let key = current.key, current.stored != nil, isGone || current.wasConfirmed {
      state.withLock { $0.stored = nil }
      cache.store.remove(key)
    }
    endTurn(with: nil)
    return .usual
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

  func didFinish() { state.withLock { $0.membership }?.cancel() }

  private var now: Date { context.clock.date }

  private var requestControl: CacheControl {
    var headers = context.request.headers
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
      var options = context.options
      (options.cachePolicy, options.isExplicit, options.priority) = (.revalidate, false, .low)
      context.resubmit(options)
    }
    return true
  }

  private func mayFallBack(on stored: StoredReply) -> Bool {
    guard policy != .staleOnFailure else { return stored.mayBeServedStale }
    return policy == .followProtocol && stored.isWithin("stale-if-error", of: requestControl, at: now)
  }

  /// Settles whose request this is. It can differ between the lookup and an attempt, as when a login came between.
  private func join(account: String?, credentials: Credentials?) -> (key: ReplyStore.Key, fetch: SharedFetch) {
    let headers = context.request.headers
    // Credentials that name no account could be anyone's, so their token stands for them.
    let owner = [account, account == "" ? credentials?.token : nil, headers["Authorization"], headers["Cookie"]]
    let key = ReplyStore.Key(url: context.request.url, owner: owner)
    let current = state.current
    if current.key == key, let fetch = current.fetch { return (key, fetch) }
    let (fetch, membership) = cache.join(key.url, .init(owner: key.owner, headers: headers, policy: policy))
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
