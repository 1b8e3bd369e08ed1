import Foundation
import Tideover
import TideoverSupport

#if canImport(ImageIO)
import ImageIO
#endif

/// A decoded, upright image. Copies share its pixels.
///
/// `@unchecked Sendable`: it is immutable, and so is a `CGImage`.
public struct Thumbnail: @unchecked Sendable {
  /// The width in pixels.
  public let width: Int
  /// The height in pixels.
  public let height: Int

  #if canImport(ImageIO)
  /// The image, for UIKit, AppKit or SwiftUI.
  public let cgImage: CGImage
  #else
  /// Red, green, blue and alpha bytes, row by row from the top, not premultiplied.
  public let pixels: [UInt8]
  #endif

  var byteCount: Int { width * height * 4 }
}

/// What a row wants to show.
public struct ImageRequest: Sendable, Hashable {
  /// A whole URL, or a path under the queue's base URL.
  public let url: String
  /// The side of the square that the image is shrunk to fit, in pixels. A smaller image is not enlarged.
  public let fit: Int

  /// Makes a request; `fit` is at least 1.
  public init(_ url: String, fit: Int) {
    self.url = url
    self.fit = max(fit, 1)
  }
}

/// The dimensions that an image's header states.
struct PixelSize: Equatable {
  var width: Int
  var height: Int

  func check(limit: Int) throws {
    guard width > 0, height > 0 else { throw PayloadError("The image has no pixels.") }
    guard width <= limit / height else {
      throw PayloadError("The image is \(width) by \(height), over the limit of \(limit) pixels.")
    }
  }

  func fitting(_ side: Int) -> PixelSize {
    let scale = min(Double(side) / Double(max(width, height)), 1)
    return PixelSize(
      width: max(Int((Double(width) * scale).rounded()), 1), height: max(Int((Double(height) * scale).rounded()), 1))
  }
}
