#if os(Linux)
import Foundation
import TestSupport
import Tideover
import TideoverImages
import TideoverSupport
import TideoverTesting

/// Thumbnails of a 12-megapixel JPEG against Pillow's, and the cost of a memory hit.
enum ImageBenchmark {
  private static let count: Int = 40

  static func run() async throws {
    let folder = try Folder()
    let photo = folder["photo.jpg"].path
    let make = """
      import sys
      from PIL import Image
      size = 4000, 3000
      shapes = Image.effect_mandelbrot(size, (-2, -1.2, 1, 1.2), 40)
      Image.merge("RGB", [Image.blend(shapes, Image.effect_noise(size, 20), n) for n in (0.2, 0.3, 0.4)]).save(sys.argv[1], quality=90)
      """
    try await Child.output(of: ["/usr/bin/python3", "-c", make, photo])
    let response = HTTPResponse(status: 200, body: try Data(contentsOf: folder["photo.jpg"]))
    let request = ImageRequest("https://photos.example/1", fit: 200)
    let queue = CommandQueue { $0.transport = ScriptedTransport { _ in response } }
    // Python reports its own time, so that starting it is not counted.
    let pillow = """
      import io, sys, time
      from PIL import Image
      data = open(sys.argv[1], "rb").read()
      Image.open(io.BytesIO(data))
      start = time.perf_counter()
      for _ in range(\(count)): Image.open(io.BytesIO(data)).thumbnail((200, 200))
      print(time.perf_counter() - start, end="")
      """
    let seconds = Locked<Double?>(nil)
    try await Comparison(title: "A 12-megapixel JPEG of \(response.body.count >> 10) KB to 200 pixels", unit: "Images")
      .run([
        .init(name: "Tideover") {
          try await Comparison.repeating(count, width: 1) { _ in try await queue.run(Request.image(request)) }
        },
        .init(name: "Pillow", ownSeconds: { seconds.current }) {
          seconds.exchange(Double(try await Child.output(of: ["/usr/bin/python3", "-c", pillow, photo])))
          return count
        },
      ])

    let loader = ImageLoader(queue: queue)
    let address = try await loader.thumbnail(for: request).pixels.withUnsafeBytes { Int(bitPattern: $0.baseAddress) }
    let start = ContinuousClock.now
    for _ in 0..<1_000_000
    where loader.cachedThumbnail(for: request)?.pixels.withUnsafeBytes({ Int(bitPattern: $0.baseAddress) }) != address {
      throw TestFailure("a memory hit copied its pixels")
    }
    print(
      String(
        format: "\nA memory hit takes %.0f ns, in one synchronous call, and shares its pixels.",
        (ContinuousClock.now - start).seconds * 1000))
  }
}
#endif
