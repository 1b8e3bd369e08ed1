#if os(Linux)
import Foundation
import Tideover
import TideoverSupport

/// Makes this process a phone: its one link, `wifi`, leads to a second network namespace with nginx in it.
///
/// The process must be in a network namespace of its own; see ``isolating``.
package final class PhoneNetwork: Sendable {
  /// A way to reach the server. The raw value is its port.
  package enum Route: Int, Sendable {
    case plain = 8080
    case http1 = 8441
    case http2 = 8442

    package static let secure: [Route] = [.http1, .http2]

    package var url: URL? { URL(string: "\(self == .plain ? "http" : "https")://\(PhoneNetwork.server):\(rawValue)") }
  }

  /// The words that start a command in a new network namespace, and end all its processes with it.
  package static let isolating: [String] =
    ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"] + (getuid() == 0 ? [] : ["--map-root-user"])

  private static let server: String = "10.9.0.1"

  package let folder: Folder

  private let tower: Child
  private let servers: Locked<[Child]> = Locked([])

  private init() throws {
    folder = try Folder()
    tower = try Child(["unshare", "--net", "sleep", "900"])
  }

  /// Runs `body` on a new network.
  package static func with<Result>(_ body: (PhoneNetwork) async throws -> Result) async throws -> Result {
    let links = try await Child.output(of: ["ip", "-o", "link"]).split(separator: "\n")
    guard links.count == 1 else { throw TestFailure("this needs a network namespace of its own, not \(links)") }
    let phone = try PhoneNetwork()
    try await phone.setUp()
    let result = try await body(phone)
    try await phone.run("ip link delete wifi")
    try await eventually { !SystemConnectivity.shared.status.isOnline }
    return result
  }

  /// The authority that signed the server's certificate.
  package var authority: URL { folder["ca.pem"] }

  /// Each request that the server has wholly read, such as `POST /pay`.
  package var requests: [String] { folder.text("requests").split(separator: "\n").map(String.init) }

  /// A queue with default settings and connections of its own.
  package func makeQueue(_ route: Route, configure: (inout CommandQueue.Configuration) -> Void = { _ in })
    -> CommandQueue
  {
    CommandQueue(baseURL: route.url) { configuration in
      configuration.transport = CurlTransport { $0.authorityFile = authority }
      configure(&configuration)
    }
  }

  /// Starts one more server from Tests/Python beside nginx, and returns its URL. It is given a port and a host.
  package func serve(_ script: String, port: Int) async throws -> URL? {
    let command = ExternalServer.pythonCommand(script)
    servers.append(try Child(inTower + command + ["\(port)", Self.server]))
    try await eventually { try await Child.output(of: inTower + ["ss", "-Htln"]).contains(":\(port) ") }
    return URL(string: "http://\(Self.server):\(port)")
  }

  /// Lets the server answer the requests whose paths start with `/held/`.
  package func releaseReplies() throws { try folder.write("released", "") }

  /// Waits until the server has read `count` requests, and the phone knows that all its bytes have arrived.
  package func waitForRequests(_ count: Int) async throws {
    try await eventually { requests.count >= count }
    try await eventually { try await unacknowledgedBytes == 0 }
  }

  /// What the phone's kernel has yet to deliver, on open and closed sockets alike.
  package var unacknowledgedBytes: Int {
    get async throws {
      let sockets = try await Child.output(of: ["ss", "-Htn"]).split(separator: "\n")
      return sockets.compactMap { $0.split(separator: " ").dropFirst(2).first.flatMap { Int($0) } }.reduce(0, +)
    }
  }

  // MARK: Faults

  /// Replaces the phone's address with another in the same subnet, so that no route changes.
  package func changeAddress() async throws {
    try await ip("addr add 10.9.0.3/24 dev wifi", "addr del 10.9.0.2/24 dev wifi")
  }

  package func disconnect() async throws {
    try await ip("link set wifi down")
    try await eventually { !SystemConnectivity.shared.status.isOnline }
  }

  package func connect() async throws { try await ip("link set wifi up", "route replace default via \(Self.server)") }

  /// As a NAT that has lost its table: the connections that are open now go silent, and new ones work.
  ///
  /// With `packetsOver`, they still carry the phone's packets of up to that many bytes, and all of the server's.
  package func forgetConnections(packetsOver size: Int? = nil) async throws {
    let sockets = try await Child.output(of: ["ss", "-Htn", "state", "established"]).split(separator: "\n")
    let ports = sockets.compactMap { $0.split(separator: " ").dropFirst(2).first?.split(separator: ":").last }
    guard !ports.isEmpty else { throw TestFailure("no connection is open") }
    let set = "{ \(ports.joined(separator: ", ")) }"
    guard let size else { return try await drop(fromPhone: "tcp sport \(set)", toPhone: "tcp dport \(set)") }
    try await drop(fromPhone: "tcp sport \(set) ip length gt \(size)", toPhone: nil)
  }

  /// Drops the packets that match, in nftables' words, until ``stopDropping()``. The link stays up.
  ///
  /// An empty match drops every packet, and nil drops none.
  package func drop(fromPhone: String = "", toPhone: String? = "") async throws {
    let outgoing = toPhone.map { "oifname \"tower\" \($0) drop;" } ?? ""
    try await run(
      """
      nft 'table inet losses {
        chain incoming { type filter hook input priority 0; iifname "tower" \(fromPhone) drop; }
        chain outgoing { type filter hook output priority 0; \(outgoing) }
      }'
      """, atTower: true)
  }

  package func stopDropping() async throws { try await run("nft delete table inet losses", atTower: true) }

  package func slowUplink(toKilobytesPerSecond rate: Int) async throws {
    try await run(
      "ip link set wifi gso_max_segs 1; tc qdisc add dev wifi root tbf rate \(rate * 8)kbit burst 10k latency 100ms")
  }

  /// Runs a shell script that must succeed.
  package func run(_ script: String, atTower: Bool = false) async throws {
    try await Child.output(of: (atTower ? inTower : []) + ["sh", "-ec", script])
  }

  // MARK: Setting up

  private var inTower: [String] { ["nsenter", "--net", "--target", "\(tower.id)"] }

  private func ip(_ steps: String...) async throws {
    let child = try await Child.run(["ip", "-batch", "-"], input: Data(steps.joined(separator: "\n").utf8))
    guard child.status == 0 else { throw TestFailure("\(steps) failed: \(child.errors)") }
  }

  private func setUp() async throws {
    func network(of process: String) -> String? {
      try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/\(process)/ns/net")
    }
    try await eventually { network(of: "\(tower.id)") != network(of: "self") }
    try await run(
      """
      ip link set lo up; ip link add wifi type veth peer name tower netns \(tower.id)
      echo 1 >/proc/sys/net/ipv4/conf/wifi/promote_secondaries; ip addr add 10.9.0.2/24 dev wifi
      f=/proc/sys/net/ipv6/conf/wifi/disable_ipv6; [ ! -e $f ] || echo 1 >$f
      """)
    try await run("ip link set lo up; ip addr add \(Self.server)/24 dev tower; ip link set tower up", atTower: true)
    try await connect()

    try await ExternalServer.makeCertificates(in: folder, address: Self.server)
    let site = """
      listen \(Route.plain.rawValue); listen \(Route.http1.rawValue) ssl; listen \(Route.http2.rawValue) ssl http2;
      ssl_certificate server.pem; ssl_certificate_key server.key;
      location / { proxy_pass http://127.0.0.1:8000; proxy_set_header X-Connection $connection; }
      """
    let backend = ["/usr/bin/python3", Folder.project.path + "/Tests/Python/tower.py", "8000", folder.url.path]
    for command in [backend, try ExternalServer.nginxCommand(in: folder, site: site)] {
      servers.append(try Child(inTower + command))
    }
    try await eventually { try await Child.output(of: inTower + ["ss", "-Htln"]).split(separator: "\n").count == 4 }
    try await eventually { SystemConnectivity.shared.status.isOnline }
  }
}

extension PhoneNetwork {
  /// Runs the calling test again, in a process of its own in a new namespace. There, it calls `body` once for each
  /// route, each time on a new network.
  package static func test(
    over routes: [Route] = Route.secure, name: String = #function, _ body: (PhoneNetwork, Route) async throws -> Void
  ) async throws {
    guard ProcessInfo.processInfo.environment["TIDEOVER_ON_PHONE"] == nil else {
      for route in routes { try await with { try await body($0, route) } }
      return
    }
    let libraries = ProcessInfo.processInfo.environment["LD_LIBRARY_PATH"].map { ["LD_LIBRARY_PATH=\($0)"] } ?? []
    let wrapper = isolating + ["env", "TIDEOVER_ON_PHONE=1"] + libraries
    try await Child.runTest(matching: "/\(name.prefix { $0 != "(" })\\(", under: wrapper, within: .seconds(240))
  }
}
#endif
