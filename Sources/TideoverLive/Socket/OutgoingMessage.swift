import Tideover
import TideoverSupport

/// A message that was given to a ``WebSocket``. It is sent at most once. Dropping this value does not withdraw it.
public struct OutgoingMessage: Sendable {
  /// Resolved when the message has been written to a connection, or never will be.
  let departure: Promise<Receipts.Ticket>
  /// Takes it out of its queue, and returns whether it was still there.
  let withdraw: @Sendable () -> Bool

  /// Returns when the message has been written to a connection. From then on it may arrive, and is never sent again.
  ///
  /// Cancelling the task is like ``cancel()``.
  ///
  /// - Throws: A `CommandFailure` whose `delivery` is `notSent` if none of it has left, and otherwise `unknown`.
  ///   `CancellationError` if it was withdrawn in time.
  public func waitUntilSent() async throws { _ = try await ticket }

  /// Returns when the server is known to have read the message, which takes a ping and its pong.
  ///
  /// That does not show what the server has done with it. Only a reply in your own protocol can.
  ///
  /// - Throws: As ``waitUntilSent()`` does. The delivery is also `unknown` if the connection ends first, if no pong comes
  ///   within the idle timeout, or if the task is cancelled after the message has left.
  public func confirm() async throws { try await ticket.confirm() }

  /// Withdraws the message, unless it may have left.
  public func cancel() {
    departure.fail(withdraw() ? CancellationError() : CommandFailure(.cancelled).ofWrite(.unknown))
  }

  private var ticket: Receipts.Ticket {
    get async throws {
      try await withTaskCancellationHandler {
        try await departure.value
      } onCancel: {
        cancel()
      }
    }
  }
}
