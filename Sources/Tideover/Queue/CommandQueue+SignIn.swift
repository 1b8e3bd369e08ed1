extension CommandQueue {
  /// Runs a login, ahead of everything else, and signs the queue's authenticator in with its result.
  public func signIn(with login: some Command<Credentials>) async throws {
    try await signIn { try await $0.run(login) }
  }

  /// The same for a login of several commands.
  package func signIn(steps: @Sendable (any CommandRunner) async throws -> Credentials) async throws {
    let runner = try loginRunner()
    try await configuration.authenticator?.logIn { try await steps(runner) }
  }

  /// Runs the commands of a login: they need no credentials, and go ahead of everything else.
  package func loginRunner() throws -> any CommandRunner {
    guard configuration.authenticator != nil else {
      throw CommandFailure(.invalidRequest, detail: "The queue has no authenticator.")
    }
    return Runner(queue: self, submission: Submission(role: .login))
  }

  /// Any refresh that follows from the event runs on this queue.
  func tellAuthenticator(_ event: (inout SignInState) -> SignInState.Effect?) {
    let runner = Runner(queue: self, submission: Submission(role: .refresh, isExplicit: false))
    configuration.authenticator?.update(runner: runner, event)
  }
}

extension CommandQueue: AuthenticatedQueue {
  var cookieJar: CookieJar? { configuration.cookies }

  var revoker: any CommandRunner { Runner(queue: self, submission: Submission(role: .revocation, isExplicit: false)) }

  var unfinishedWrites: Int {
    engine.read { scheduler in
      let specs = scheduler.admission.queues[id].members.ids.map { scheduler.commands[$0].life.spec }
      return specs.count { $0.isWrite && $0.needsSignIn && !$0.isDurable }
    }
  }
}
