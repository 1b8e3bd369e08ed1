import Foundation
import Tideover
import TideoverCache
import TideoverImages
import TideoverOutbox
import TideoverUI

/// Everything that is set up once, at launch. No screen knows any of it.
@MainActor
public final class BankApp {
  /// The banner, dialogs and login sheet.
  public let presenter: RecoveryPresenter
  /// The accounts screen.
  public let accounts: AccountsModel
  /// The news screen.
  public let news: NewsModel

  /// A real app would leave out `transport` and `connectivity`, and keep its credentials in the Keychain.
  public init(api: URL, folder: URL, transport: any Transport, connectivity: any Connectivity) async throws {
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    let oauth = OAuth2(tokenURL: api.appendingPathComponent("token"))
    let store = MemoryCredentialStore(.bearer("access-1", refreshToken: "refresh-1", account: "customer"))
    let queue = CommandQueue(baseURL: api) { configuration in
      configuration.recovery = RecoveryCenter { $0.connectivity = connectivity }
      configuration.transport = transport
      configuration.authenticator = Authenticator(for: api, store: store) { $0.refresh = oauth.refresh }
      configuration.cache = HTTPCache(folder: folder.appendingPathComponent("cache"))
    }
    presenter = RecoveryPresenter(queue: queue) { user, password in
      // This bank has one customer, whatever name is typed.
      let grant: Parameters = ["grant_type": "password", "username": user, "password": password]
      try await queue.signIn(with: oauth.login(grant, account: "customer"))
    }
    let outbox = try await Outbox(at: folder.appendingPathComponent("outbox"), queue: queue, kinds: [Transfer.self])
    accounts = AccountsModel(queue: queue, outbox: outbox)
    news = NewsModel(queue: queue)
  }
}
