#if os(Linux)
import Foundation

/// The APNs stand-in in Tests/Python, with a signing key that it accepts.
package struct PushServer: Sendable {
  /// One push that the server judged.
  package struct Entry: Decodable {
    package let connection: Int
    package let status: Int
    package let headers: [String: String]
    package let body: String

    package var device: String { String(headers[":path", default: ""].suffix(64)) }
  }

  package let server: ExternalServer

  package init() async throws {
    server = try await ExternalServer { folder, port in
      try await ExternalServer.makeCertificates(in: folder)
      try await Self.makeKey(in: folder)
      return ["/usr/bin/python3", Folder.project.path + "/Tests/Python/apns.py", folder.url.path, "\(port)"]
    }
  }

  /// Makes `key.p8` and `key.pub`, and returns the first's text.
  @discardableResult
  package static func makeKey(in folder: Folder, curve: String = "P-256") async throws -> String {
    let script = """
      set -e; cd "$0"
      openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:\(curve) -out key.p8
      openssl pkey -in key.p8 -pubout -out key.pub
      """
    try await Child.output(of: ["sh", "-c", script, folder.url.path])
    return folder.text("key.p8")
  }

  /// A token whose first four digits are `fate`, which the server acts on.
  package static func token(_ number: Int, fate: Int = 200) -> String { String(format: "%04d%060d", fate, number) }

  package func log() throws -> [Entry] {
    try server.folder.text("log").split(separator: "\n").map {
      try JSONDecoder().decode(Entry.self, from: Data($0.utf8))
    }
  }
}
#endif
