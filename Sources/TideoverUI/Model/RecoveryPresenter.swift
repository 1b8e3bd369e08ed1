import Tideover
import TideoverSupport

/// Everything that the user should see of a queue's trouble. Views only draw it, and pass on taps.
///
/// It takes over the listeners of the queue's recovery center, for as long as it lives.
@MainActor
public final class RecoveryPresenter: PresentationModel {
  /// Signs in with what the user typed, as through `CommandQueue.signIn(with:)`.
  public typealias LogIn = @Sendable (_ user: String, _ password: String) async throws -> Void

  /// What a presenter shows, and how.
  public struct Configuration {
    /// The incidents to show. `auth` also needs a way to log in; add `uncertain` to ask the user about writes in doubt.
    public var kinds: Set<IncidentKind> = [.offline, .server, .auth]
    /// Whether to alert for final failures that nothing else has shown.
    public var showsFailures: Bool = false
    /// The words.
    public var wording: Wording = Wording()
    /// How long commands must run before the activity indicator shows, so that it does not flicker.
    public var activityDelay: Duration = .milliseconds(300)
    /// A lifecycle of your own, or a fake one. The recovery center follows the system's without it.
    public var lifecycle: (any AppLifecycle)?
  }

  /// The words in use.
  public let wording: Wording

  /// The offline notice, which needs no answer and shows beside any prompt.
  public var banner: RecoveryPrompt? {
    willRead()
    return stack.banner
  }

  /// The one dialog or sheet to show.
  public var prompt: RecoveryPrompt? {
    willRead()
    return stack.showing
  }

  /// What waits behind ``prompt``, in turn.
  public var waitingPrompts: [RecoveryPrompt] {
    willRead()
    return stack.waiting
  }

  /// Whether to show an activity indicator: the user is waiting, and nothing else on screen says why.
  public var isActive: Bool {
    willRead()
    return hasBeenBusy && banner == nil && prompt == nil
  }

  /// What the library's own views draw.
  var layer: PromptLayer { PromptLayer(banner: banner, prompt: prompt, isActive: isActive, browsers: browsers) }
  let windows: PromptWindows = PromptWindows()

  private var stack: PromptStack = PromptStack() {
    willSet { if newValue != stack { willChange() } }
    didSet { windows.show(layer) }
  }
  private var hasBeenBusy: Bool = false {
    willSet { if newValue != hasBeenBusy { willChange() } }
    didSet { windows.show(layer) }
  }
  /// The browser sign-ins that are under way, by the id of their prompt. One can outlast its prompt.
  private var browsers: [Int: PromptLayer.Browser] = [:] {
    willSet { if newValue != browsers { willChange() } }
    didSet { windows.show(layer) }
  }
  private let passwordLogin: LogIn?
  private let browserLogin: (@Sendable () async throws -> Void)?
  private let recovery: RecoveryCenter
  /// The listeners wait on these without holding the presenter.
  private let answers: Locked<[Int: Promise<Incident.Answer>]> = Locked([:])
  private var tasks: [Int: [Registration]] = [:]
  private var lastID: Int = 0
  private var activityTimer: Registration?
  private var registrations: [Registration] = []
  private var lifecycleWatch: LifecycleWatch?

  /// Makes a presenter for a queue's activity, and for the trouble of every queue that shares its recovery center.
  public convenience init(
    queue: CommandQueue, logIn: LogIn? = nil, configure: (inout Configuration) -> Void = { _ in }
  ) {
    self.init(queue, passwordLogin: logIn, browserLogin: nil, configure: configure)
  }

  /// Makes a presenter whose login prompt has a Sign In button in place of fields, as for a sign-in through the browser.
  ///
  /// ```swift
  /// RecoveryPresenter(queue: queue, signIn: { try await signIn.run(on: queue) })
  /// ```
  public convenience init(
    queue: CommandQueue, signIn: @escaping @Sendable () async throws -> Void,
    configure: (inout Configuration) -> Void = { _ in }
  ) {
    self.init(queue, passwordLogin: nil, browserLogin: signIn, configure: configure)
  }

  private init(
    _ queue: CommandQueue, passwordLogin: LogIn?, browserLogin: (@Sendable () async throws -> Void)?,
    configure: (inout Configuration) -> Void
  ) {
    var configuration = Configuration()
    configure(&configuration)
    recovery = queue.recovery
    wording = configuration.wording
    self.passwordLogin = passwordLogin
    self.browserLogin = browserLogin
    super.init()

    let kinds = configuration.kinds.subtracting(passwordLogin == nil && browserLogin == nil ? [.auth] : [])
    let listener = RecoveryListener(for: kinds) { [weak self] incident in
      guard let answer = await self?.show(incident) else { return .keepWaiting }
      return try await answer.valueUnlessCancelled()
    }
    let onFailure: @Sendable (CommandFailure) async -> Void = { [weak self] in await self?.show($0) }
    registrations = [
      recovery.listen(with: listener, onFailure: configuration.showsFailures ? onFailure : nil),
      watchActivity(of: queue, delay: configuration.activityDelay),
    ]
    lifecycleWatch = configuration.lifecycle.map { LifecycleWatch($0, recovery: recovery) }
  }

  deinit { for answer in answers.current.values { answer.resolve(.success(.retry)) } }

  /// Passes on a tap. A tap on a prompt that has gone in the meantime does nothing.
  public func choose(_ action: RecoveryPrompt.Action, in prompt: RecoveryPrompt) {
    guard stack[prompt.id]?.actions.contains(action) == true else { return }
    if prompt.kind == .auth, !action.isCancel, let browserLogin { return submitLogin(prompt.id, browserLogin) }
    answers.withLock { $0[prompt.id] }?.resolve(.success(action.answer))
    remove(prompt.id)
  }

  /// Chooses the prompt's way out, as VoiceOver's escape gesture does.
  func cancel(_ prompt: RecoveryPrompt) {
    if let action = prompt.actions.first(where: \.isCancel) { choose(action, in: prompt) }
  }

  /// Submits the login that is showing. If it is refused, the same prompt stays and says so.
  public func logIn(user: String, password: String) {
    guard let prompt, prompt.asksForPassword, let passwordLogin else { return }
    submitLogin(prompt.id) { try await passwordLogin(user, password) }
  }

  private func submitLogin(_ id: Int, _ login: @escaping @Sendable () async throws -> Void) {
    guard stack[id]?.isSubmitting == false else { return }
    if browserLogin != nil { browsers[id] = .unknown }
    stack[id]?.isSubmitting = true
    let observer: BrowserWatch.Observer = { [weak self] isOpen in
      if self?.browsers[id] != nil { self?.browsers[id] = isOpen ? .open : .closed }
    }
    let task = recovery.tracker.startAppCode { [weak self] in
      let result = await Result { try await BrowserWatch.run(login, reportingTo: observer) }
      await self?.loginEnded(id, result)
    }
    tasks[id]?.append(task.registration)
  }

  private func loginEnded(_ id: Int, _ result: Result<Void, any Error>) {
    // Last, so that a prompt which is about to go does not show again first.
    defer { browsers[id] = nil }
    guard var prompt = stack[id] else { return }
    guard case .failure(let error) = result else {
      answers.withLock { $0[id] }?.resolve(.success(.retry))
      return remove(id)
    }
    prompt.isSubmitting = false
    defer { stack[id] = prompt }
    // Closing the browser is the user's own doing, and no failure to tell them of.
    guard prompt.asksForPassword || !(error is CancellationError) else { return }
    let failure = error as? CommandFailure
    let isWrong = prompt.asksForPassword && (failure?.rejectsCredentials == true || failure?.kind == .signInRequired)
    prompt.message = isWrong ? wording[.wrongPassword] : failure.map(wording.message) ?? error.localizedDescription
    prompt.didFail = true
  }

  private func show(_ incident: Incident) -> Promise<Incident.Answer>? {
    guard !Task.isCancelled else { return nil }
    lastID += 1
    let id = lastID
    let answer = Promise<Incident.Answer>()
    answers.withLock { $0[id] = answer }
    stack[id] = RecoveryPrompt(id: id, incident, wording, usesBrowser: browserLogin != nil)
    let counting = Task { [weak self, wording] in
      for await count in incident.waitingCounts where count > 0 { self?.stack[id]?.setWaiting(count, wording) }
    }
    tasks[id] = [counting.registration]
    if incident.kind == .offline { tasks[id]?.append(followRestriction(inBanner: id)) }
    answer.whenResolved { [weak self, tracker = recovery.tracker] _ in
      tracker.startOnMainActor { [self] in self?.remove(id) }
    }
    return answer
  }

  /// The reason for being offline can change while the banner is up, as when a cellular signal returns.
  private func followRestriction(inBanner id: Int) -> Registration {
    Task { [weak self, wording, statuses = recovery.connectivity.updates] in
      for await status in statuses.dropFirst() where !status.isOnline {
        self?.stack[id]?.message = wording[status.restriction.map(Wording.Phrase.restriction) ?? .offlineMessage]
      }
    }.registration
  }

  private func show(_ failure: CommandFailure) {
    lastID += 1
    stack.add(failure: RecoveryPrompt(id: lastID, failure, wording))
  }

  private func remove(_ id: Int) {
    stack[id] = nil
    tasks[id] = nil
    answers.withLock { $0[id] = nil }
  }

  private func watchActivity(of queue: CommandQueue, delay: Duration) -> Registration {
    Task { [weak self, counts = queue.activityCounts] in
      for await count in counts {
        guard let self else { return }
        if count == 0 {
          activityTimer = nil
          hasBeenBusy = false
        } else if activityTimer == nil {
          activityTimer = recovery.after(delay) { [weak self] in self?.hasBeenBusy = self?.activityTimer != nil }
        }
      }
    }.registration
  }
}
