import Foundation
import Tideover

extension TransferProgress {
  /// Such as `[#####---------------]  25%  2.0 of 8.0 MB`.
  var bar: String {
    let done = String(format: "%.1f", Double(completedBytes) / 1e6)
    guard let fraction, let totalBytes else { return "\(done) MB" }
    let filled = Int(fraction * 20)
    let cells = String(repeating: "#", count: filled) + String(repeating: "-", count: 20 - filled)
    return "[\(cells)] " + String(format: "%3d%%  %@ of %.1f MB", Int(fraction * 100), done, Double(totalBytes) / 1e6)
  }
}
