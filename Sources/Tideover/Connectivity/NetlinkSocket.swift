#if os(Linux)
import Foundation

/// A routing socket, as netlink(7) and rtnetlink(7) describe it.
final class NetlinkSocket: Sendable {
  let descriptor: Int32

  init?(hearsChanges: Bool) {
    descriptor = socket(AF_NETLINK, Int32(SOCK_RAW.rawValue | SOCK_CLOEXEC.rawValue), 0)
    guard descriptor >= 0 else { return nil }
    var patience = timeval(tv_sec: 1, tv_usec: 0)
    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, socklen_t(MemoryLayout<timeval>.size))
    // struct sockaddr_nl. The groups are links, and addresses and routes for both IP versions.
    var address: (UInt16, UInt16, UInt32, UInt32, UInt32) = (UInt16(AF_NETLINK), 0, 0, hearsChanges ? 0x551 : 0, 0)
    let result = withUnsafeBytes(of: &address) { [descriptor] in
      bind(descriptor, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), 12)
    }
    guard result == 0 else { return nil }
  }

  deinit { if descriptor >= 0 { close(descriptor) } }

  func discardPending() {
    var byte: UInt8 = 0
    for _ in 0..<10_000 {
      // ENOBUFS only says that events were dropped.
      if recv(descriptor, &byte, 1, Int32(MSG_DONTWAIT)) < 0, errno != ENOBUFS { return }
    }
  }

  func readTable() -> RoutingTable? {
    var table = RoutingTable()
    var buffer = [UInt8](repeating: 0, count: 64 << 10)
    let getLinks: UInt16 = 18
    let getRoutes: UInt16 = 26
    for type in [getLinks, getRoutes] {
      // struct nlmsghdr with NLM_F_REQUEST | NLM_F_DUMP, then an empty filter.
      var request: (UInt32, UInt16, UInt16, UInt64, UInt64, UInt64) = (32, type, 0x301, 0, 0, 0)
      guard send(descriptor, &request, 32, 0) == 32 else { return nil }
      while true {
        let count = recv(descriptor, &buffer, buffer.count, 0)
        if count < 0, errno == EINTR { continue }
        guard count > 0 else { return nil }
        if table.read(buffer[..<count]) { break }
      }
    }
    return table
  }
}
#endif
