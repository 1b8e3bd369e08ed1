#if os(Linux)
import Foundation
import FoundationNetworking
import TestSupport
import Tideover
import TideoverSupport

/// The speed of a large download, and the memory that large transfers add.
enum TransferBenchmark {
  private static let size: Int = 512 << 20

  static func run() async throws {
    let site = "sendfile on; client_max_body_size 0; location /uploads/ { dav_methods PUT; create_full_put_path on; }"
    let server = try await ExternalServer.nginx(site: site)
    let source = try File(server.folder["www/big"].path, O_WRONLY | O_CREAT)
    for _ in 0..<size >> 20 { try source.write(Data(repeating: 7, count: 1 << 20)) }
    try source.sync()
    let url = server.url().appendingPathComponent("big")
    let target = server.folder["downloaded"]

    var comparison = Comparison(title: "A 512 MB download, to its last byte written", unit: "MB")
    comparison.cleanUp = { unlink(target.path) }
    try await comparison.run([
      .init(name: "Tideover") {
        var download = Download(url.absoluteString, to: target)
        // The check comes after the last byte and before the sync, so failing it stops the clock there.
        download.validate = { file in
          try FileManager.default.linkItem(at: file, to: target)
          throw Arrived(size: try Self.size(of: file))
        }
        do { try await CommandQueue().run(download) } catch let failure as CommandFailure {
          if (failure.underlying as? Arrived)?.size == size { return size >> 20 }
        }
        throw TestFailure("the download is not whole")
      },
      .init(name: "URLSession") {
        let file = try await URLSession.shared.download(from: url).0
        try FileManager.default.moveItem(at: file, to: target)
        guard try Self.size(of: target) == size else { throw TestFailure("the download is not whole") }
        return size >> 20
      },
    ])

    print("\n| 512 MB | Memory added |\n|---|---|")
    for job in ["download", "upload", "stream"] {
      let figures = try await Isolated.measure("transfer", job, server.url().absoluteString, target.path)
      print(String(format: "| %@ | %.1f MB |", job, figures.addedMegabytes))
    }
  }

  static func transfer(_ arguments: [String]) async throws {
    let queue = CommandQueue(baseURL: URL(string: arguments[1]))
    let file = URL(fileURLWithPath: arguments[2])
    switch arguments[0] {
    case "download":
      try await queue.run(Download("/big", to: file))
    case "upload":
      try await queue.run(Request<Void>.put("/uploads/big", body: .file(file)))
    default:
      var count = 0
      for try await piece in try await queue.stream(HTTPRequest(.get, "/big")) {
        count += piece.count
        try await Task.sleep(for: .microseconds(500))
      }
      guard count == size else { throw TestFailure("the stream is not whole") }
    }
  }

  private struct Arrived: Error {
    let size: Int?
  }

  private static func size(of file: URL) throws -> Int? {
    try FileManager.default.attributesOfItem(atPath: file.path)[.size] as? Int
  }
}
#endif
