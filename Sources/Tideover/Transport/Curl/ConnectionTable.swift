#if os(Linux)
/// Finds the connection that libcurl has chosen for a request, which libcurl names only by its addresses.
final class ConnectionTable {
  /// The two ends of a connection, as libcurl gives them.
  struct Ends {
    let localHost: UnsafePointer<CChar>?
    let localPort: Int32
    let peerHost: UnsafePointer<CChar>?
    let peerPort: Int32
  }

  /// The sockets that have carried no request yet, each with its local port once that has been asked for.
  private var unused: [Int32: Int32] = [:]
  private var byDescriptor: [Int32: CurlConnection] = [:]
  /// Connections to different peers can have the same local port.
  private var byLocalPort: [Int32: [CurlConnection]] = [:]

  var all: some Collection<CurlConnection> { byDescriptor.values }

  func opened(_ descriptor: Int32) { unused[descriptor] = 0 }

  /// An idle connection has been ended, although libcurl has yet to close it.
  func shutDown(_ descriptor: Int32) {
    guard let connection = byDescriptor[descriptor], connection.transferCount == 0 else { return }
    connection.didClose()
  }

  func closed(_ descriptor: Int32) {
    unused[descriptor] = nil
    guard let connection = byDescriptor.removeValue(forKey: descriptor) else { return }
    connection.didClose()
    let port = connection.local.port
    let others = byLocalPort[port]?.filter { $0 !== connection } ?? []
    byLocalPort[port] = others.isEmpty ? nil : others
  }

  /// Returns nil if the socket has failed already, in which case the request is about to.
  func connection(with ends: Ends, origin: Origin, poolNumber: Int) -> CurlConnection? {
    for (descriptor, port) in unused where port == 0 || port == ends.localPort {
      let socket = TCPSocket(descriptor: descriptor)
      guard let local = socket.localAddress else { continue }
      unused[descriptor] = local.port
      guard local.port == ends.localPort, let peer = socket.peerAddress, ends.match(local: local, peer: peer) else {
        continue
      }
      let connection = CurlConnection(socket, local: local, peer: peer, origin: origin, poolNumber: poolNumber)
      unused[descriptor] = nil
      byDescriptor[descriptor] = connection
      byLocalPort[local.port, default: []].append(connection)
      return connection
    }
    guard let candidates = byLocalPort[ends.localPort] else { return nil }
    if candidates.count == 1, candidates[0].peer.port == ends.peerPort { return candidates[0] }
    return candidates.last { ends.match(local: $0.local, peer: $0.peer) }
  }
}

extension ConnectionTable.Ends {
  fileprivate func match(local: TCPSocket.Address, peer: TCPSocket.Address) -> Bool {
    peer.port == peerPort && peer.host == peerHost.map(String.init(cString:))
      && local.host == localHost.map(String.init(cString:))
  }
}
#endif
