#if canImport(ImageIO)
import Foundation
import ImageIO
import Tideover
import TideoverSupport

extension Thumbnail {
  init(decoding data: Data, fit: Int, maxPixels: Int) throws {
    _ = try data.withUnsafeBytes { try Container($0) }
    guard let source = CGImageSourceCreateWithData(data as CFData, [kCGImageSourceShouldCache: false] as CFDictionary),
      let properties = CGImageSourceCopyPropertiesAtIndex(source, 0, nil) as? [CFString: Any],
      let width = properties[kCGImagePropertyPixelWidth] as? Int,
      let height = properties[kCGImagePropertyPixelHeight] as? Int
    else { throw PayloadError("The body is not an image.") }
    try PixelSize(width: width, height: height).check(limit: maxPixels)
    let options: [CFString: Any] = [
      kCGImageSourceCreateThumbnailFromImageAlways: true, kCGImageSourceCreateThumbnailWithTransform: true,
      kCGImageSourceShouldCacheImmediately: true, kCGImageSourceThumbnailMaxPixelSize: min(fit, max(width, height)),
    ]
    guard let image = CGImageSourceCreateThumbnailAtIndex(source, 0, options as CFDictionary) else {
      throw PayloadError("The image is damaged.")
    }
    self.init(width: image.width, height: image.height, cgImage: image)
  }

  /// The image as a PNG file.
  public func pngData() throws -> Data {
    let file = NSMutableData()
    let destination = CGImageDestinationCreateWithData(file as CFMutableData, "public.png" as CFString, 1, nil)
    if let destination { CGImageDestinationAddImage(destination, cgImage, nil) }
    guard let destination, CGImageDestinationFinalize(destination) else {
      throw PayloadError("It could not be encoded.")
    }
    return file as Data
  }
}
#endif
