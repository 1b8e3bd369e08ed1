import Foundation
import TideoverSupport

@testable import Tideover

/// The app's side of the simulation: its listeners and its authenticator.
extension World {
  func ask(_ call: ListenerCall) throws {
    let kind = call.scope.kind
    let question = call.question.number
    let cause =
      if case .write(let number, _) = call.scope { "write \(number)" } else {
        "\(kind) \(call.scope.origin?.host ?? "")"
      }
    causes[call.question.incident] = cause
    try check(prompts.updateValue(question, forKey: cause) == nil, "two prompts were open for \(cause)")
    count("\(kind)")
    func answer(_ answer: Incident.Answer) throws {
      if prompts[cause] == question { prompts[cause] = nil }
      try send(.answered(call.question, answer))
    }
    after(chance(0.3) ? 0 : span(0...15)) { [self] in
      guard prompts[cause] == question else { return try answer(.cancel) }
      if case .write(let number, _) = call.scope {
        let isApplied = server.ledger[runs[number]?.intent.name ?? ""] != nil
        return try answer(chance(0.5) ? pick([.cancel, .retry]) : isApplied ? .applied : .notApplied)
      }
      guard kind == .auth, isCalm || chance(0.7) else {
        return try answer(pick(kind == .auth ? [.retry, .cancel] : [.retry, .retry, .cancel, .keepWaiting]))
      }
      try logIn(as: !isCalm && chance(0.2) ? pick(["A", "B"]) : signIn.snapshot.account ?? "A") { try answer(.retry) }
    }
  }

  private func logIn(as name: String, then: @escaping () throws -> Void) throws {
    count("login")
    var boundary = 0
    try update { state in
      boundary = state.loginBegan()
      return nil
    }
    try submit(Intent(name: "login", role: .login)) { [unowned self] result in
      let credentials = result.map { issue(for: name) }
      try update { $0.loginEnded(credentials, boundary: boundary) }
      after(0, then)
    }
  }

  /// Some tokens state a lifetime. It need not be the true one, since the server expires them when it likes.
  private func issue(for name: String) -> Credentials {
    var credentials = server.issue(for: name)
    if chance(0.5) { credentials.lifetime = .seconds(span(0.01...20)) }
    return credentials
  }

  func setCredentials(_ credentials: Credentials?) throws { try update { try? $0.set(credentials) } }

  func update(_ event: (inout SignInState) -> SignInState.Effect?) throws {
    let before = signIn.snapshot.signIns
    signIn.now = Expiry.Now(seconds: now, date: Date(timeIntervalSince1970: now))
    let effect = event(&signIn)
    try send(.signInChanged(standIn, signIn.publish()))
    if signIn.snapshot.signIns != before { after(0, fillFromOutbox) }
    switch effect {
    case nil:
      break
    case .write:
      after(0.01) { [self] in
        guard let (credentials, generation) = signIn.unsaved else { return }
        storedCredentials = credentials
        try update { state in
          state.didWrite(credentials, generation: generation, succeeded: true)
          return nil
        }
      }
    case .read(let purpose, let generation):
      after(0.01) { [self] in
        try update { $0.didRead(.success(storedCredentials), for: purpose, generation: generation) }
      }
    case .refresh(let old, let generation):
      count("refresh")
      if signIn.snapshot.renewal == .expiring {
        count("early refresh")
        after(span(0...1.5)) { [self] in try update { $0.refreshStalled() } }
      }
      var intent = Intent(name: "refresh", role: .refresh)
      intent.options.isExplicit = false
      try submit(intent) { [unowned self] result in
        let credentials = result.map { Optional(issue(for: old.account)) }
        try update { $0.didRefresh(credentials, generation: generation) }
      }
    }
  }
}
