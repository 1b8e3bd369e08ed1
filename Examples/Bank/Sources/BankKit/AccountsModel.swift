import Tideover
import TideoverOutbox
import TideoverUI

/// The accounts screen.
@MainActor
public final class AccountsModel: PresentationModel {
  /// The accounts.
  public let list: Loadable<[Account]>
  /// The amount of each transfer that the bank has not confirmed yet.
  public private(set) var unsent: [Int] = [] { willSet { willChange() } }
  /// What the last action came to.
  public private(set) var message: String = "" { willSet { willChange() } }

  private let queue: CommandQueue
  private let outbox: Outbox

  init(queue: CommandQueue, outbox: Outbox) {
    self.queue = queue
    self.outbox = outbox
    list = Loadable(Request<[Account]>.get("/accounts"), on: queue)
  }

  /// Follows the outbox for as long as the screen shows, including what an earlier launch left in it.
  public func appear() async {
    list.load()
    await reporting {
      for try await entries in outbox.updates(in: [.pending, .succeeded, .failed]) {
        unsent = entries.filter { $0.state == .pending }.compactMap { $0.command(as: Transfer.self)?.amount }
        for entry in entries where entry.state != .pending {
          try await outbox.discard(entry.id)
          message = entry.failure?.message ?? "Transfer confirmed."
          Task { await list.refresh() }
        }
      }
    }
  }

  /// Moves money from Checking to Savings.
  public func transfer(_ amount: Int) async {
    await reporting { try await outbox.enqueue(Transfer(amount: amount), lane: "checking") }
  }

  /// Fetches 50 statements at once.
  public func fetchStatements() async {
    message = "Fetching 50 statements…"
    let handles = (1...50).map { queue.submit(Request<String>.get("/statements/\($0)")) }
    var count = 0
    for handle in handles where (try? await handle.value) != nil { count += 1 }
    message = "\(count) of 50 statements arrived."
  }

  private func reporting(_ body: @MainActor () async throws -> Void) async {
    do { try await body() } catch { message = error.localizedDescription }
  }
}
