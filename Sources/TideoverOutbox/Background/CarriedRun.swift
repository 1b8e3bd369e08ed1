import Foundation
import Tideover
import TideoverSupport

/// One run of an entry that the system carries. Each attempt is one task, and the queue judges its result as usual.
///
/// The run first waits for any task that an earlier run has left. Cancelling the run leaves its task running.
final class CarriedRun: CommandStage, StageMaker, StoredReplySource, Transport {
  private struct State {
    var attempt: (any StageAttempt)?
    /// The entry's count of attempts.
    var attempts: Int
    /// When the first attempt began that may have been applied.
    var firstSent: Date?
    /// Whether this attempt is left to the queue's own transport.
    var isInProcess: Bool = false
    /// The task whose result is being judged.
    var ending: TaskLedger.Ending?
    /// What an earlier run's task came to, if the first attempt is to have that as its result.
    var leftover: Result<HTTPResponse, any Error>?
    var wait: Promise<TaskLedger.Ending>?
    var isFinished: Bool = false
  }

  private let carrier: Carrier
  private let turn: Claim.Turn
  private let name: EntryName
  private let account: String?
  private let expires: Date?
  private let earlierAttempts: Int
  private let options: CommandOptions
  private let method: HTTPMethod
  /// Set if the reply is to become a file.
  private let download: Download?
  private let state: Locked<State>

  init(_ claim: Claim, method: HTTPMethod, options: CommandOptions, download: Download?, carrier: Carrier) {
    self.carrier = carrier
    self.options = options
    self.method = method
    self.download = download
    turn = claim.turn
    name = EntryName(id: claim.entry.id, stamp: claim.stamp)
    account = claim.entry.account
    expires = claim.entry.expires
    earlierAttempts = claim.attempts
    state = Locked(State(attempts: claim.attempts, firstSent: claim.doubt?.since))
  }

  var position: Int { 300 }
  var lookup: (any StoredReplySource)? { self }
  var transport: (any Transport)? { state.withLock(\.isInProcess) ? nil : self }

  func makeStage(for command: any SubmittedCommand) -> (any CommandStage)? { self }

  // MARK: A task from an earlier run

  /// A success counts at once, even if the token or the key has run out since.
  func lookUp(offer: (HTTPResponse) async -> Bool) async throws -> Bool {
    guard let task = await carrier.ledger.earlierTask(of: name) else { return false }
    // Marked as in flight, the entry is given to no other process meanwhile.
    guard try await carrier.store.write({ [turn, now] in try $0.markAsCarried(turn, at: now) }) else { return false }
    guard let ending = try? await wait(for: task), case .reply = ending.result, !ending.hasFailedToResume else {
      return false
    }
    let result = await Result { try await finish(reply(of: ending), ending) }
    if case .success(let response) = result, await offer(response) { return false }
    state.withLock { state in
      state.ending = ending
      state.leftover = result.map { response in
        var response = response
        response.answersAttemptInDoubt = ending.record.soleAttempt == earlierAttempts
        return response
      }
    }
    return false
  }

  func fallback(for failure: CommandFailure) -> HTTPResponse? { nil }

  // MARK: Attempts

  func exchange(_ request: HTTPRequest, in attempt: any StageAttempt, send: (HTTPRequest) async throws -> HTTPResponse)
    async throws -> HTTPResponse
  {
    let hasLeftover = try state.withLock { [now] state in
      state.attempt = attempt
      if !attempt.isRestart { state.attempts += 1 }
      if !attempt.isInDoubt { state.firstSent = now }
      // The rejection of a token that has been replaced says nothing about the new one.
      if case .success(let response) = state.leftover, (401...403).contains(response.status), account != nil,
        state.ending?.record.tokenMark == nil || state.ending?.record.tokenMark != attempt.credentials?.mark
      {
        state.leftover = nil
      }
      if case .failure = state.leftover { _ = try state.leftover.take()?.get() }
      state.isInProcess = state.leftover == nil && !outlastsATask(firstSent: state.firstSent ?? now)
      return state.leftover != nil
    }
    if !hasLeftover {
      await spendEnding()
      // A file that could never be put in its place is not worth fetching.
      _ = try download?.makeRequest(using: carrier.queue.configuration.coder)
    }
    let response = try await send(request)
    guard let ending = state.withLock(\.ending), !hasLeftover else { return response }
    return try await finish(response, ending)
  }

  func send(_ context: TransportContext) async throws -> HTTPResponse {
    if let leftover = state.withLock({ $0.leftover.take() }) { return try leftover.get() }
    var ending = try await carry(context)
    if ending.hasFailedToResume { ending = try await carry(context) }
    state.withLock { $0.ending = ending }
    return try await reply(of: ending)
  }

  func attemptEnded(_ report: any AttemptReport) async -> RetryAdvice {
    // A success stays on disk until its entry has been settled.
    if case .failure = report.result { await spendEnding() }
    return .usual
  }

  func commandFinished() {
    let wait = state.withLock { state in
      state.isFinished = true
      state.attempt = nil
      return state.wait.take()
    }
    wait?.fail(CancellationError())
  }

  private var now: Date { carrier.process.clock.date }

  /// The system may repeat a request until its task's time is up, which must be before the key's or the entry's is.
  private func outlastsATask(firstSent: Date) -> Bool {
    let keyExpiry = options.lifetimeOfRepeats(of: method).map { firstSent + $0.seconds }
    return [keyExpiry, expires].allSatisfy { $0 ?? .distantFuture >= now + carrier.session.maxTaskDuration.seconds - 1 }
  }

  private func spendEnding() async {
    if let ending = state.withLock({ $0.ending.take() }) { await carrier.ledger.spend(ending.record) }
  }

  /// Hands a request to the system, and waits until its task has ended.
  private func carry(_ context: TransportContext) async throws -> TaskLedger.Ending {
    let (attempt, attempts) = state.withLock { ($0.attempt, $0.attempts) }
    guard let attempt else { throw TransportError(.cancelled, stage: .notSent) }
    var context = context
    // The jar's cookies are the only credentials that come without having been asked for.
    if !options.staysOnItsOrigin { context.request.headers["Cookie"] = nil }
    do { try options.checkCredentialsForBackground(of: context.request, isSignedIn: attempt.credentials != nil) } catch
    {
      throw TransportError(.invalidRequest, stage: .notSent, detail: "\(error)")
    }
    let record = TaskRecord(
      entry: name.id, stamp: name.stamp, account: account, tokenMark: attempt.credentials?.mark,
      soleAttempt: attempt.isInDoubt ? nil : attempts, isUpload: method != .get || context.request.body != nil)
    attempt.report(.opened)
    let task: Promise<TaskLedger.Ending>
    do { task = try await whileAwake { try await carrier.ledger.start(record, context) } } catch {
      throw TransportError(error is FileError ? .storage : .invalidRequest, stage: .notSent, detail: "\(error)")
    }
    do { return try await wait(for: task) } catch {
      // The entry may have been removed while its task was being made.
      carrier.review([name.id])
      throw TransportError(.cancelled, stage: .sent)
    }
  }

  private func wait(for task: Promise<TaskLedger.Ending>) async throws -> TaskLedger.Ending {
    let isFinished = state.withLock { state in
      state.wait = task
      return state.isFinished
    }
    guard !isFinished else { throw CancellationError() }
    return try await task.valueUnlessCancelled()
  }

  // MARK: Results

  /// The task's reply, with its body unless that is to become a file.
  private func reply(of ending: TaskLedger.Ending) async throws -> HTTPResponse {
    switch ending.result {
    case .failure(var error, _):
      // The system may have sent it any number of times.
      if error.stage == .notSent { error.stage = .sent }
      // A force quit cancels tasks, and a portal's certificate passes. As final failures, both would strand a write.
      if error.kind == .cancelled || error.kind == .tls { error.kind = .connectionLost }
      throw error
    case .reply(var response):
      if response.finalURL != nil, options.isWrite(method) {
        // The first address may have applied it, and the last may be a login page.
        response.mayHaveBeenRepeated = true
        response.followsWrite = !options.acceptsPageAfterRedirect
      }
      guard !becomesFile(response) else { return response }
      let limit = options.maxBodyBytes ?? carrier.queue.configuration.maxBodyBytes
      let file = PrivateFile(url: ending.file, maxBytes: min(limit, .max - 1) + 1)
      guard let body = try? await onBlockingThread(.global(), file.read) else { throw TransportError.lostBody }
      guard body.count <= limit else { throw TransportError.overLimit("body", limit) }
      response.body = body
      return response
    }
  }

  private func becomesFile(_ response: HTTPResponse) -> Bool { download != nil && options.accepts(response.status) }

  private func finish(_ response: HTTPResponse, _ ending: TaskLedger.Ending) async throws -> HTTPResponse {
    guard let download, becomesFile(response) else { return response }
    guard access(ending.file.path, F_OK) == 0 else { throw TransportError.lostBody }
    return try await whileAwake { try await onBlockingThread { try download.adopt(ending.file, from: response) } }
  }

  private func whileAwake<Value>(_ body: () async throws -> Value) async rethrows -> Value {
    let time = carrier.process.time.keepRunning()
    defer { time.cancel() }
    return try await body()
  }
}

extension TaskLedger.Ending {
  /// Resume data goes stale when the system drops the part that it had, or the server's file changes.
  fileprivate var hasFailedToResume: Bool {
    switch result {
    case .failure(_, let resumeData): record.isResumed && resumeData == nil
    case .reply(let response): record.isResumed && [412, 416].contains(response.status)
    }
  }
}

extension Credentials {
  /// Too few bits to be of use to a reader of the disk. A password gets none, since even a few would help to guess it.
  fileprivate var mark: String? { isPassword ? nil : String(token.fingerprint.suffix(4)) }
}

extension TransportError {
  fileprivate static let lostBody: TransportError = TransportError(
    .connectionLost, stage: .sent, detail: "The body of the reply was lost.")
}
