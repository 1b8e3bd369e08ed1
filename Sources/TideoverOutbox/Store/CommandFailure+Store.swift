import Foundation
import Tideover
import TideoverSQLite
import TideoverSupport

extension CommandFailure {
  /// Says what is wrong with a store, or with a file beside it.
  init(storeAt file: URL?, _ error: any Error) {
    let isFull = [ENOSPC, EDQUOT].contains((error as? FileError)?.code)
    let problem =
      switch isFull ? .full : (error as? DatabaseError)?.cause {
      case .full: "cannot be written, because the disk is full"
      case .readOnly: "cannot be opened for writing"
      case .damaged: "is damaged, and is left as it is"
      case .busy: "is locked by another process"
      case .foreign: "is not an outbox, and is left as it is"
      case .newerFormat: "was written by a newer version, and is left as it is"
      case .protected: "is barred by the system"
      case .other, nil: "cannot be used"
      }
    let detail = (error as? DatabaseError)?.detail ?? "\(error)"
    self.init(.storage, message: "\(file?.path ?? "The outbox") \(problem).", detail: detail, underlying: error)
  }
}
