extension Authenticator {
  var cookieJars: [CookieJar] { queues.compactMap(\.cookieJar) }

  /// Makes a jar hold the cookies of whoever is signed in now, and nobody else's.
  func align(_ jar: CookieJar) async throws {
    if jar.isPersistent {
      try await jar.load()
      _ = try await account
    }
    let snapshot = snapshot
    jar.change { $0.follow(id, boundary: snapshot.boundary, account: snapshot.account) }
  }

  /// Writes a sign-in or a sign-out to every store. The cookies are written even if the credentials could not be.
  func saveChanges() async throws {
    let result = await Result { try await onStoreQueue { [self] in try write() } }
    for jar in cookieJars {
      try await align(jar)
      try await jar.save()
    }
    try result.get()
  }
}
