import Tideover
import TideoverOutbox

/// How far a write has come. Of several writes to one row, the greatest is the one to show.
public struct WriteStatus: Sendable, Hashable, Comparable, CustomStringConvertible {
  private let rank: Int

  /// The server has it.
  public static let saved: WriteStatus = WriteStatus(rank: 0)
  /// It is queued, or being sent.
  public static let waiting: WriteStatus = WriteStatus(rank: 1)
  /// It was not applied, and will not be sent again unless the person says so.
  public static let refused: WriteStatus = WriteStatus(rank: 2)
  /// It may have been applied, and is not sent again.
  public static let inDoubt: WriteStatus = WriteStatus(rank: 3)

  /// The status as it is spelled in code, such as `inDoubt`. It is for logs, and is not localised.
  public var description: String { ["saved", "waiting", "refused", "inDoubt"][rank] }

  /// Orders from `saved` to `inDoubt`.
  public static func < (lhs: WriteStatus, rhs: WriteStatus) -> Bool { lhs.rank < rhs.rank }
}

/// One of the outbox's writes, as a screen shows it.
public struct OptimisticWrite: Sendable, Identifiable {
  /// Its id in the outbox, for `retry` or `resolve`.
  public var id: String { name.id }
  /// The stored command, which still has all that the person typed.
  public var command: any DurableCommand { entry.command }
  /// Why it was refused or is in doubt; while it waits, why it has not gone yet.
  public var failure: CommandFailure? { entry.failure }
  /// How far it has come.
  public let status: WriteStatus

  let entry: Journal.Entry
  /// Whether it had its result before the value's read began. If it was applied at all, the value holds it.
  let precedesRead: Bool

  /// `readBegan` is nil if there is no value from the server.
  init(_ entry: Journal.Entry, readBegan: Int?) {
    self.entry = entry
    precedesRead = readBegan.map(entry.isSettled) ?? false
    status =
      switch entry.version.state {
      case .succeeded: .saved
      case .failed: .refused
      case .unknown: .inDoubt
      default: .waiting
      }
  }

  var name: EntryName { entry.version.name }
  /// Whether its effect has to be added to the server's value.
  var counts: Bool { status != .refused && !precedesRead }
  /// Whether the server's value holds it for certain.
  var isDone: Bool { status == .saved && precedesRead }
  /// Whether it stays as it is until the person decides.
  var isTroubled: Bool { status >= .refused }
}
