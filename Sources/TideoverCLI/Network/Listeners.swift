import Tideover

/// One listener for each cause. With no keyboard they say what is wrong and keep waiting.
struct Listeners: Sendable {
  let queue: CommandQueue
  let keyboard: Keyboard?
  let oauth: OAuth2?
  let authenticator: Authenticator?

  func install() {
    queue.recovery.listen(for: .offline) { incident in
      Console.note("Offline; \(incident.waitingCount) waiting for the network.")
      return .keepWaiting
    }
    queue.recovery.listen(for: .server, serverIsDown)
    queue.recovery.listen(for: .auth, logIn)
  }

  private func serverIsDown(_ incident: Incident) async throws -> Incident.Answer {
    let trouble = "\(incident.origin?.description ?? "The server") is not working; \(incident.waitingCount) waiting."
    guard let keyboard else {
      Console.note("\(trouble) \(incident.failure.message)")
      return .keepWaiting
    }
    while let typed = try await keyboard.ask("\(trouble) Retry or Cancel? [R/c] ") {
      let word = typed.lowercased().filter { !$0.isWhitespace }
      if "retry".hasPrefix(word) { return .retry }
      if "cancel".hasPrefix(word) { break }
    }
    return .cancel
  }

  private func logIn(_ incident: Incident) async throws -> Incident.Answer {
    guard let keyboard, let oauth else {
      if incident.round == 1 {
        Console.note("A login is needed, and there is no terminal; waiting for new credentials.")
      }
      // Each Retry reads the file again, in case another process has signed in.
      return .retry
    }
    Console.note(
      incident.round == 1 ? "Please log in (an empty name cancels)." : "Not accepted: \(incident.failure.message)")
    guard let user = try await keyboard.ask("User name: "), !user.isEmpty,
      let password = try await keyboard.ask("Password: ", isSecret: true)
    else { return .cancel }
    // A file that names no account gives no ground for calling this a switch of account.
    let account = try await authenticator?.account == "" ? "" : user
    let login = oauth.login(["grant_type": "password", "username": user, "password": password], account: account)
    try await queue.signIn(with: login)
    return .retry
  }
}
