import Foundation
import TideoverSupport

extension Authenticator {
  /// Forgets the credentials and the account's cookies, and fails its unfinished commands.
  ///
  /// It never waits for the network. If ``Configuration/revoke`` is set, the provider is told in the background, as soon
  /// as it can be reached within the next hour. The account's outbox entries and cached replies stay for its return.
  ///
  /// - Throws: A `storage` failure if a store could not be cleared. The account is signed out in this process even so.
  public func signOut() async throws {
    let inUse = snapshot.credentials
    _ = try change { try $0.set(nil) }
    if configuration.revoke != nil || configuration.findProvider != nil {
      // Another process may have rotated the token, and this one may never have read it.
      let stored = try? await onStoreQueue { [store] in try store.load() }
      for credentials in Set([inUse, stored].compactMap { $0 }) { revoke(credentials) }
    }
    try await saveChanges()
  }

  /// Signs out, and erases everything of the account's from the device, once the user has agreed.
  ///
  /// That is its outbox entries, cached replies and images, cookies and partial downloads. Only the outboxes and queues
  /// that are open, and use this authenticator, are reached.
  ///
  /// ```swift
  /// try await auth.signOutAndErase { unsent in unsent == 0 ? true : await ask("Discard \(unsent) changes?") }
  /// ```
  ///
  /// - Parameters:
  ///   - downloadFolders: Where earlier launches may have left partial downloads. Those of this launch are known.
  ///   - isolation: The actor that `confirm` runs on. By default it is the caller's.
  ///   - confirm: It is told how many writes would be lost, before anything is changed. Returning false does nothing.
  /// - Returns: Whether the account was signed out and erased.
  /// - Throws: A `storage` failure if something could not be erased, after erasing the rest. `accountChanged` if another
  ///   account was signed in during `confirm`.
  @discardableResult
  public func signOutAndErase(
    downloadFolders: [URL] = [], isolation: isolated (any Actor)? = #isolation,
    confirm: (_ unsentWrites: Int) async throws -> Bool
  ) async throws -> Bool {
    guard let account = try await account else { return false }
    let boundary = snapshot.boundary
    let stores = dependants.current.all.compactMap { $0 as? any AccountData }
    var unsent = queues.reduce(0) { $0 + $1.unfinishedWrites }
    for store in stores { unsent += try await store.unsentWrites(of: account) }
    guard try await confirm(unsent) else { return false }
    guard snapshot.boundary == boundary else { throw CommandFailure(.accountChanged) }

    for folder in downloadFolders { partialDownloads.add(folder) }
    var firstError: (any Error)?
    do { try await signOut() } catch { firstError = error }
    for store in stores + [partialDownloads] {
      do { try await store.erase(account: account) } catch { firstError = firstError ?? error }
    }
    if let firstError { throw firstError }
    return true
  }

  /// Lets a sign-out reach a queue, or an ``AccountData``, for as long as that lives.
  package func register(_ dependant: any AnyObject & Sendable) { dependants.withLock { $0.add(dependant) } }

  package func unregister(_ dependant: AnyObject) { dependants.withLock { $0.remove(dependant) } }

  var queues: [any AuthenticatedQueue] { dependants.current.all.compactMap { $0 as? any AuthenticatedQueue } }

  private func revoke(_ credentials: Credentials) {
    guard let runner = queues.first?.revoker else { return }
    tracker.current.start { [configuration] in
      let provider = try? await configuration.findProvider?(runner)
      guard let command = provider?.revoke(credentials) ?? configuration.revoke?(credentials) else { return }
      _ = try? await runner.run(command)
    }
  }
}
