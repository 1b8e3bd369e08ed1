import Foundation
import Tideover
import TideoverSupport

/// A command that an ``Outbox`` can store.
///
/// Its request is built once, and stored with a copy of any files in its body. That happens when it is enqueued, or, if
/// it holds an ``EntryReference``, when that entry has succeeded. The stored value itself is what later decodes the reply
/// and reconciles, so keep it decodable by later versions of the app.
public protocol DurableCommand: Command, Codable {
  /// The name that stored entries know this type by. It must never change.
  static var kind: String { get }
}

/// A command on its way into an outbox.
public struct OutboxItem: Sendable {
  let command: any DurableCommand
  /// The entry's name.
  public let id: String
  let lane: String?
  let lifetime: Duration?
  var purpose: EntryPurpose = .plain

  /// Describes a new entry.
  ///
  /// - Parameters:
  ///   - command: What to send.
  ///   - id: The entry's name. By default it is a new UUID. Enqueuing the same id and content again changes nothing.
  ///   - lane: Entries in one lane are sent strictly in order.
  ///   - lifetime: How long it is worth sending. After that it fails as `expired`.
  public init(
    _ command: some DurableCommand, id: String? = nil, lane: String? = nil,
    expiresAfter lifetime: Duration? = nil
  ) {
    self.command = command
    self.id = id ?? Self.newID()
    self.lane = lane
    self.lifetime = lifetime
  }

  func with(_ purpose: EntryPurpose) -> OutboxItem {
    var copy = self
    copy.purpose = purpose
    return copy
  }

  /// A version 7 UUID. These grow with time, so a commit adds to one page of the index and not to many.
  private static func newID() -> String {
    RandomID.make(milliseconds: Date().timeIntervalSince1970 * 1000)
  }
}

extension CommandFailure.Kind {
  /// An outbox entry was not sent in its lifetime.
  public static let expired: Self = Self("expired", "It could not be sent in time.")
  /// An outbox has no such entry, or the entry's content or state does not allow what was asked.
  public static let entryConflict: Self = Self("entryConflict", "That cannot be done with this entry.")
}
