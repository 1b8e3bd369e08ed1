#if os(Linux)
import Foundation
import TestSupport
import Testing

/// Real network failures, each inside a network namespace of its own.
@Suite(.needsNamespaces)
struct PrivateNetworkTests {
  private static let link: String = """
    ip link add v0 type veth peer name v1; ip link set v1 up; ip link set v0 up
    ip addr add 192.0.2.1/24 dev v0; ip route add default via 192.0.2.2

    """

  @Test func watchFollowsLinksRoutesAndCarrier() async throws {
    let output = try await inPrivateNetwork(
      """
      log=$(mktemp); trap 'rm "$log"' EXIT
      "$TIDE" watch --host 198.51.100.7 >"$log" &
      last() { for _ in $(seq 600); do tail -n 1 "$log" | grep "$1" && return; sleep 0.05; done; cat "$log"; false; }
      last '^offline.*unreachable'
      \(Self.link)
      last '^online.* reachable'
      ip link set v1 down; last ^offline
      ip link set v1 up; last ^online
      ip link set v0 down; last '^offline.*unreachable'
      """)
    #expect(output.contains("online, wired, 198.51.100.7 is reachable"))
  }

  @Test(arguments: [
    ("", "http://192.0.2.9/", "no network connection", "offline"),
    ("", "http://name.invalid/", "not be found", "offline"),
    (link + "ip route add unreachable 198.51.100.0/24", "http://198.51.100.1/", "cannot be reached", "server"),
    (link + "ip neigh add 192.0.2.9 lladdr 02:00:00:00:00:09 dev v0", "http://192.0.2.9/", "timed out", "server"),
  ])
  func aWriteThatNeverConnectsIsNamedAndNotInDoubt(setUp: String, url: String, cause: String, kind: String) async throws
  {
    let output = try await inPrivateNetwork(
      """
      \(setUp)
      log=$(mktemp); trap 'rm "$log"' EXIT
      "$TIDE" send -X POST \(url) --timeout 0.7 --deadline 5 --events "$log" 2>&1 || echo "exit $?"
      cat "$log"
      """)
    #expect(output.contains(cause) && output.contains("exit 1"), "\(output)")
    #expect(output.hasSuffix(#"{"event":"opened","kind":"\#(kind)"}\#n{"event":"closed","kind":"\#(kind)"}\#n"#))
  }
}
#endif
