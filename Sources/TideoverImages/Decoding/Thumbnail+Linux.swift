#if os(Linux)
internal import CImages
import Foundation
import Tideover
import TideoverSupport

extension Thumbnail {
  init(decoding data: Data, fit: Int, maxPixels: Int) throws {
    let bitmap = try data.withUnsafeBytes { bytes in
      guard let container = try Container(bytes) else {
        throw PayloadError("The body is not a JPEG, PNG or WebP image.")
      }
      let input = bytes.bindMemory(to: UInt8.self)
      let (decoded, original) =
        switch container.format {
        case .jpeg: try Self.jpeg(input, fit: fit, maxPixels: maxPixels, isAdobe: container.isAdobe)
        case .png: try Self.png(input, maxPixels: maxPixels)
        case .webp: try Self.webp(input, maxPixels: maxPixels)
        }
      return decoded.resized(to: original.fitting(fit)).upright(container.orientation)
    }
    self.init(width: bitmap.size.width, height: bitmap.size.height, pixels: bitmap.pixels)
  }

  /// The image as a PNG file.
  public func pngData() throws -> Data {
    var image = png_image()
    image.version = png_uint_32(PNG_IMAGE_VERSION)
    image.format = tide_png_rgba
    image.width = png_uint_32(width)
    image.height = png_uint_32(height)
    var size = byteCount + byteCount / 4 + height + 4096
    var file = [UInt8](repeating: 0, count: size)
    guard png_image_write_to_memory(&image, &file, &size, 0, pixels, 0, nil) != 0 else { throw Self.problem(image) }
    return Data(file[..<size])
  }

  private typealias Input = UnsafeBufferPointer<UInt8>

  private static func jpeg(_ input: Input, fit: Int, maxPixels: Int, isAdobe: Bool) throws -> (Bitmap, PixelSize) {
    guard let decoder = tjInitDecompress() else { throw PayloadError("TurboJPEG could not start.") }
    defer { tjDestroy(decoder) }
    func check(_ status: Int32) throws {
      guard status != 0 else { return }
      let message = String(cString: tjGetErrorStr2(decoder))
      // Other warnings mean that part of the picture has been made up.
      let isHarmless = ["extraneous bytes", "JFIF revision", "Invalid SOS", "Adobe color"].contains(
        where: message.contains)
      guard isHarmless, tjGetErrorCode(decoder) == TJERR_WARNING.rawValue else {
        throw PayloadError("Bad JPEG: \(message).")
      }
    }
    var (width, height, sampling, space): (Int32, Int32, Int32, Int32) = (0, 0, 0, 0)
    let status = tjDecompressHeader3(decoder, input.baseAddress, UInt(input.count), &width, &height, &sampling, &space)
    // Version 2 reads the header and then objects to unusual sampling, which it can decode all the same.
    if width == 0 { try check(status) }
    let size = PixelSize(width: Int(width), height: Int(height))
    try size.check(limit: maxPixels)
    // The codec shrinks for nothing, but crudely, so the filter is left at least a factor of two.
    let divisor = [8, 4, 2].first { max(size.width, size.height) / $0 / 2 >= fit } ?? 1
    var bitmap = Bitmap(
      PixelSize(width: (size.width + divisor - 1) / divisor, height: (size.height + divisor - 1) / divisor))
    let isCMYK = space == TJCS_CMYK.rawValue || space == TJCS_YCCK.rawValue
    try check(
      tjDecompress2(
        decoder, input.baseAddress, UInt(input.count), &bitmap.pixels, Int32(bitmap.size.width), 0,
        Int32(bitmap.size.height),
        (isCMYK ? TJPF_CMYK : TJPF_RGBA).rawValue, TJFLAG_LIMITSCANS | (divisor > 1 ? TJFLAG_FASTUPSAMPLE : 0)))
    guard isCMYK else { return (bitmap, size) }
    let mask: UInt8 = isAdobe ? 0 : 255
    for at in stride(from: 0, to: bitmap.pixels.count, by: 4) {
      let light = Int(bitmap.pixels[at + 3] ^ mask)
      for channel in at..<at + 3 { bitmap.pixels[channel] = UInt8(Int(bitmap.pixels[channel] ^ mask) * light / 255) }
      bitmap.pixels[at + 3] = 255
    }
    return (bitmap, size)
  }

  private static func png(_ input: Input, maxPixels: Int) throws -> (Bitmap, PixelSize) {
    // libpng keeps a pointer to this between calls, so it must not move.
    let image = UnsafeMutablePointer<png_image>.allocate(capacity: 1)
    image.initialize(to: png_image())
    defer {
      png_image_free(image)
      image.deallocate()
    }
    image.pointee.version = png_uint_32(PNG_IMAGE_VERSION)
    guard png_image_begin_read_from_memory(image, input.baseAddress, input.count) != 0 else {
      throw problem(image.pointee)
    }
    let size = PixelSize(width: Int(image.pointee.width), height: Int(image.pointee.height))
    try size.check(limit: maxPixels)
    image.pointee.format = tide_png_rgba
    // Otherwise 16-bit samples are taken for linear light, which washes them out.
    image.pointee.flags |= png_uint_32(PNG_IMAGE_FLAG_16BIT_sRGB)
    var bitmap = Bitmap(size)
    guard png_image_finish_read(image, nil, &bitmap.pixels, 0, nil) != 0 else { throw problem(image.pointee) }
    return (bitmap, size)
  }

  private static func webp(_ input: Input, maxPixels: Int) throws -> (Bitmap, PixelSize) {
    var (width, height): (Int32, Int32) = (0, 0)
    guard WebPGetInfo(input.baseAddress, input.count, &width, &height) != 0 else {
      throw PayloadError("Bad WebP header.")
    }
    let size = PixelSize(width: Int(width), height: Int(height))
    try size.check(limit: maxPixels)
    var bitmap = Bitmap(size)
    guard WebPDecodeRGBAInto(input.baseAddress, input.count, &bitmap.pixels, bitmap.pixels.count, width * 4) != nil
    else {
      throw PayloadError("The WebP image is damaged, or animated.")
    }
    return (bitmap, size)
  }

  private static func problem(_ image: png_image) -> PayloadError {
    PayloadError(
      "Bad PNG: " + withUnsafeBytes(of: image.message) { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) })
  }
}
#endif
