/// How far an upload or a download has come. It starts again when an attempt does, unless that attempt resumes.
public struct TransferProgress: Sendable, Hashable {
  /// Whether this is about the request's body, and not the reply's.
  public let isUpload: Bool
  /// The bytes done so far.
  public let completedBytes: Int
  /// The bytes in all, if that is known.
  public let totalBytes: Int?

  package init(isUpload: Bool, completedBytes: Int, totalBytes: Int?) {
    self.isUpload = isUpload
    self.completedBytes = completedBytes
    self.totalBytes = totalBytes
  }

  /// The share that is done, from 0 to 1, if the total is known.
  public var fraction: Double? { totalBytes.map { $0 == 0 ? 1 : min(Double(completedBytes) / Double($0), 1) } }
}
