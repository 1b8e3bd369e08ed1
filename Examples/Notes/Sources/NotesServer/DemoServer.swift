import Foundation
import Tideover
import TideoverTesting

/// A notes server on loopback, in the same process, that can be made to misbehave.
public final class DemoServer: Sendable {
  /// `@unchecked Sendable`: `lock` guards the rest.
  private final class State: @unchecked Sendable {
    let lock: NSLock = NSLock()
    var notebook: Notebook = Notebook(["Milk", "Bread", "Tea", "Stamps", "Batteries", "Candles", "String"])
    var losesNextReply: Bool = false
  }

  private let state: State = State()
  private let feed: ChangeFeed = ChangeFeed()
  private let server: LoopbackServer

  /// Starts it on a free port.
  public init() throws {
    server = try LoopbackServer { [state, feed] request in
      guard request.path != "/events" else { return .pieces(feed) }
      return state.lock.withLock {
        let reply = state.notebook.answer(request)
        guard request.method.isWrite, state.losesNextReply else { return .respond(reply) }
        state.losesNextReply = false
        return .drop
      }
    }
  }

  /// Where it listens.
  public var url: URL { server.url }

  /// Cuts every connection, and refuses new ones.
  public func goDown() { server.refuseConnections() }

  /// Listens again.
  public func comeUp() throws { try server.acceptConnections() }

  /// Applies the next write, and hangs up without a reply.
  public func loseNextReply() { state.lock.withLock { state.losesNextReply = true } }

  /// Edits the newest note as someone else would. The app hears of it only from ``announceChange()``.
  public func editAsSomeoneElse() { state.lock.withLock { state.notebook.editAsSomeoneElse() } }

  /// Sends a `changed` event to those who listen at `/events`.
  public func announceChange() { feed.announce() }
}
