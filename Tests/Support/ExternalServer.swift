#if os(Linux)
import Foundation
import Tideover
import TideoverSupport

/// A server that somebody else wrote, on loopback. One that is not installed fails the test.
package final class ExternalServer: Sendable {
  package let port: Int
  package let folder: Folder
  package let process: Child

  /// `command` is given a scratch folder and a free port.
  package init(_ command: (Folder, Int) async throws -> [String]) async throws {
    let folder = try Folder()
    let port = try Self.freePort()
    let process = try await Child(command(folder, port))
    self.folder = folder
    self.port = port
    self.process = process
    try await eventually {
      guard process.status == nil else { throw TestFailure("the server stopped: \(process.errors)") }
      return Self.withSocket(port: port) { connect($0, $1, $2) == 0 }
    }
  }

  package func url(_ scheme: String = "http", host: String = "127.0.0.1") -> URL {
    URL(string: "\(scheme)://\(host):\(port)") ?? folder.url
  }

  /// The authority that signed the TLS certificate, which is valid for 127.0.0.1 only.
  package var authority: URL { folder["ca.pem"] }

  package static func httpbin() async throws -> ExternalServer {
    try await ExternalServer { _, port in
      ["/usr/bin/python3", "-c", "from httpbin import app; app.run(host='127.0.0.1', port=\(port), threaded=True)"]
    }
  }

  /// A server in Tests/Python, run with the project's Python packages. It is given the port, and then `arguments`.
  package static func python(_ script: String, arguments: (Folder) -> [String] = { _ in [] }) async throws
    -> ExternalServer
  {
    try await ExternalServer { folder, port in pythonCommand(script) + ["\(port)"] + arguments(folder) }
  }

  /// The command that runs a script in Tests/Python with the project's Python packages.
  package static func pythonCommand(_ script: String) -> [String] {
    [".build/python/bin/python", "Tests/Python/" + script].map { Folder.project.path + "/" + $0 }
  }

  /// nginx serving `www/` in its folder. `listen` holds parameters such as `ssl http2`, and `site` more directives.
  package static func nginx(listen: String = "", site: String = "") async throws -> ExternalServer {
    try await ExternalServer { folder, port in
      var tls = ""
      if listen.contains("ssl") {
        try await makeCertificates(in: folder)
        tls = "ssl_certificate server.pem; ssl_certificate_key server.key;"
      }
      try folder.write("www/1k", String(repeating: "x", count: 1024))
      return try nginxCommand(in: folder, site: "listen 127.0.0.1:\(port) \(listen); \(tls) root www; \(site)")
    }
  }

  /// Writes a configuration with one server block, and returns the command that runs it.
  static func nginxCommand(in folder: Folder, site: String) throws -> [String] {
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path \($0);" }
    try folder.write(
      "nginx.conf",
      """
      daemon off; master_process off; pid nginx.pid; error_log stderr;
      events { worker_connections 4096; }
      http {
        \(temporary.joined(separator: " "))
        access_log off; keepalive_requests 10000000;
        log_format brief '$connection $request_method $uri $status';
        server { \(site) }
      }
      """)
    return ["nginx", "-p", folder.url.path, "-c", "nginx.conf", "-e", "stderr"]
  }

  /// nghttpd serving `www/` in its folder, over TLS.
  package static func nghttpd() async throws -> ExternalServer {
    try await ExternalServer { folder, port in
      try await makeCertificates(in: folder)
      try folder.write("www/1k", String(repeating: "x", count: 1024))
      return ["nghttpd", "-a", "127.0.0.1", "-m", "1000", "-d", folder["www"].path, "\(port)"]
        + [folder["server.key"].path, folder["server.pem"].path]
    }
  }

  /// Makes an authority, and a server and a client certificate that it has signed.
  package static func makeCertificates(in folder: Folder, address: String = "127.0.0.1") async throws {
    let script = """
      set -e; cd "$0"
      new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
      $new -keyout ca.key -out ca.pem -subj /CN=authority
      for name in server client; do
        $new -keyout $name.key -out $name.pem -subj /CN=$name -CA ca.pem -CAkey ca.key \\
          -addext subjectAltName=IP:\(address) -addext basicConstraints=CA:FALSE
      done
      """
    try await Child.output(of: ["sh", "-c", script, folder.url.path])
  }

  /// Ports below the kernel's automatic range cannot be taken by a client before the server binds them.
  private static func freePort() throws -> Int {
    for _ in 0..<200 {
      let port = 10_000 + nextPort.increment() % 20_000
      if withSocket(port: port, { bind($0, $1, $2) == 0 }) { return port }
    }
    throw TestFailure("no free port")
  }

  private static let nextPort: Locked<Int> = Locked(.random(in: 0..<20_000))

  private static func withSocket(port: Int, _ body: (Int32, UnsafePointer<sockaddr>, socklen_t) -> Bool) -> Bool {
    let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
    defer { close(descriptor) }
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_port = UInt16(port).bigEndian
    address.sin_addr.s_addr = UInt32(0x7F00_0001).bigEndian
    return withUnsafePointer(to: address) { pointer in
      pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) { body(descriptor, $0, 16) }
    }
  }
}
#endif
