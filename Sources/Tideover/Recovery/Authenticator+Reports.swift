extension Authenticator: CredentialSource {
  func receive(_ report: AccountSignIn.Report) { update { $0.receive(report) } }
}

extension SignInState {
  /// Takes in what a scheduler's commands have found out.
  mutating func receive(_ report: AccountSignIn.Report) -> Effect? {
    switch report {
    case .needed: return credentialsNeeded()
    case .userRetried: return userRetried()
    case .accepted(let generation): accepted(generation: generation)
    case .loginAbandoned: loginAbandoned()
    }
    return nil
  }
}
