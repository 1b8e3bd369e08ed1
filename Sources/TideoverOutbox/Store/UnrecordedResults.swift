import Tideover
import TideoverSupport

/// The results of runs that the store could not take yet, as when the disk is full.
///
/// On disk such an entry is still marked as in flight or in doubt, so the next launch would find it in doubt. Until
/// its result is recorded, this launch reports the same.
final class UnrecordedResults: Sendable {
  private let results: Locked<[Claim.Turn: (settlement: Settlement, cause: CommandFailure)]> = Locked([:])

  var all: [Claim.Turn: Settlement] { results.withLock { $0.mapValues(\.settlement) } }

  var mayHaveLanded: Bool { results.withLock { $0.values.contains(where: \.settlement.mayHaveLanded) } }

  func add(_ settlement: Settlement, for turn: Claim.Turn, cause: CommandFailure) {
    results.withLock { $0[turn] = (settlement, cause) }
  }

  func remove(_ turns: some Sequence<Claim.Turn>) { results.withLock { for turn in turns { $0[turn] = nil } } }

  /// Why a run's result is not on disk, if its write may have been applied.
  func doubt(about turn: Claim.Turn) -> CommandFailure? {
    guard let result = results.withLock({ $0[turn] }), result.settlement.mayHaveLanded else { return nil }
    return result.cause
  }
}
