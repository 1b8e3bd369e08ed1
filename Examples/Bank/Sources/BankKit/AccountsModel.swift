import Tideover
import TideoverOutbox
import TideoverUI

/// The accounts screen.
@MainActor
public final class AccountsModel: PresentationModel {
  /// The accounts, with the transfers that the bank has not confirmed yet already made.
  public let list: Loadable<[Account]>
  /// What the last action came to.
  public var message: String {
    willRead()
    return outcome
  }

  private var outcome: String = "" { willSet { willChange() } }
  private let queue: CommandQueue

  init(queue: CommandQueue, outbox: Outbox) {
    self.queue = queue
    list = Loadable(Request.accounts, on: outbox, lifetime: .seconds(60)) { accounts, write in
      if let transfer = write as? Transfer { accounts = accounts.map(transfer.applied(to:)) }
    }
  }

  /// The amount of each transfer that is waiting.
  public var unsent: [Int] {
    list.writes.filter { $0.status == .waiting }.compactMap { ($0.command as? Transfer)?.amount }
  }

  /// The first transfer that the bank has refused, or that is in doubt.
  public var trouble: OptimisticWrite? { list.writes.first { $0.status >= .refused } }

  /// Moves money from Checking to Savings.
  public func transfer(_ amount: Int) async {
    do { try await list.send(Transfer(amount: amount), lane: "checking") } catch {
      outcome = error.localizedDescription
    }
  }

  /// Gives up the transfer that is in trouble.
  public func dismissTrouble() async {
    do { if let trouble { try await list.drop(trouble) } } catch { outcome = error.localizedDescription }
  }

  /// Fetches 50 statements at once.
  public func fetchStatements() async {
    outcome = "Fetching 50 statements…"
    let handles = (1...50).map { queue.submit(Request<String>.get("/statements/\($0)")) }
    var count = 0
    for handle in handles where (try? await handle.value) != nil { count += 1 }
    outcome = "\(count) of 50 statements arrived."
  }
}
