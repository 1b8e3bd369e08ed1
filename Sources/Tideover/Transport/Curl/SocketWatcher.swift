#if os(Linux)
internal import CCurl
import Foundation

/// Watches libcurl's sockets with epoll, including the idle ones that libcurl itself ignores.
///
/// libcurl takes an idle TLS connection for alive as long as it has unread bytes, even if they are the server's
/// goodbye. A write put on it would be `unknown` for no reason, so such a connection is emptied and shut down here.
final class SocketWatcher {
  private struct Connection {
    var isRegistered: Bool = false
    var localPort: Int32?
    /// A paused transfer's socket is not watched either, but its unread bytes are the reply.
    var isPaused: Bool = false
    /// In nanoseconds of uptime; nil while libcurl is using it.
    var idleSince: UInt64?
  }

  /// Bytes that arrive this soon after a reply are HTTP/2 housekeeping, and no goodbye.
  private static let settlingNanoseconds: UInt64 = 20_000_000

  private let epoll: Int32
  private var events: [epoll_event] = Array(repeating: epoll_event(), count: 512)
  private var connections: [Int32: Connection] = [:]

  /// Corked sockets, with the number of waits that each has left.
  private var corked: [Int32: Int] = [:]

  init?() {
    epoll = epoll_create1(Int32(EPOLL_CLOEXEC))
    guard epoll >= 0 else { return nil }
  }

  deinit { if epoll >= 0 { Glibc.close(epoll) } }

  /// A child process must not inherit a connection, or it would stay open after we had closed it.
  func open(_ address: curl_sockaddr) -> Int32 {
    let descriptor = socket(address.family, address.socktype | Int32(SOCK_CLOEXEC.rawValue), address.protocol)
    if descriptor >= 0 { connections[descriptor] = Connection() }
    return descriptor
  }

  func close(_ descriptor: Int32) {
    corked[descriptor] = nil
    if connections.removeValue(forKey: descriptor)?.isRegistered == true {
      epoll_ctl(epoll, EPOLL_CTL_DEL, descriptor, nil)
    }
    Glibc.close(descriptor)
  }

  /// Takes one of libcurl's `CURL_POLL_` values.
  func watch(_ descriptor: Int32, _ interest: Int32) {
    guard interest == CURL_POLL_REMOVE else {
      connections[descriptor]?.idleSince = nil
      let read = interest & CURL_POLL_IN != 0 ? EPOLLIN.rawValue : 0
      return register(descriptor, read | (interest & CURL_POLL_OUT != 0 ? EPOLLOUT.rawValue : 0))
    }
    guard connections[descriptor]?.isPaused == false else { return unregister(descriptor) }
    connections[descriptor]?.idleSince = DispatchTime.now().uptimeNanoseconds
    register(descriptor, EPOLLIN.rawValue | EPOLLRDHUP.rawValue | EPOLLET.rawValue)
  }

  func setPaused(_ isPaused: Bool, localPort: Int32) {
    guard let descriptor = descriptor(localPort: localPort) else { return }
    connections[descriptor]?.isPaused = isPaused
    // A reused connection can send, read and pause in one step, before libcurl has said that it is in use.
    if connections[descriptor]?.idleSince != nil {
      connections[descriptor]?.idleSince = nil
      unregister(descriptor)
    }
  }

  /// Holds a request's head back for a moment, so that a small body leaves with it.
  ///
  /// libcurl 7.88 sends an HTTP/2 body one step after its head. If the server has answered by then, as a gateway does
  /// with a 401, it throws the reply away, and the write would be `unknown` for no reason.
  func cork(localPort: Int32) {
    guard let descriptor = descriptor(localPort: localPort), corked[descriptor] == nil else { return }
    corked[descriptor] = 1
    setCork(descriptor, 1)
  }

  /// Waits, then passes each ready descriptor to `ready` with its `CURL_CSELECT_` flags.
  func wait(milliseconds: Int32, didWake: () -> Void, ready: (Int32, Int32) -> Void) {
    for (descriptor, waits) in corked {
      corked[descriptor] = waits == 0 ? nil : waits - 1
      if waits == 0 { setCork(descriptor, 0) }
    }
    let count = epoll_wait(epoll, &events, Int32(events.count), corked.isEmpty ? milliseconds : 0)
    didWake()
    for index in 0..<Int(max(count, 0)) {
      let (descriptor, flags) = (events[index].data.fd, events[index].events)
      let isClosed = flags & (EPOLLRDHUP.rawValue | EPOLLHUP.rawValue | EPOLLERR.rawValue) != 0
      if let since = connections[descriptor]?.idleSince {
        if isClosed || DispatchTime.now().uptimeNanoseconds - since > Self.settlingNanoseconds { retire(descriptor) }
        continue
      }
      // An error is passed as "readable", so that libcurl reads what did arrive and finds the cause itself.
      let read = isClosed || flags & EPOLLIN.rawValue != 0 ? CURL_CSELECT_IN : 0
      ready(descriptor, read | (flags & EPOLLOUT.rawValue != 0 ? CURL_CSELECT_OUT : 0))
    }
  }

  private func descriptor(localPort: Int32) -> Int32? {
    for (descriptor, connection) in connections where connection.localPort == nil {
      // The port is at the same place in both kinds of address.
      var address = sockaddr_in()
      var length = socklen_t(MemoryLayout<sockaddr_in>.size)
      _ = withUnsafeMutableBytes(of: &address) {
        getsockname(descriptor, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), &length)
      }
      if address.sin_port != 0 { connections[descriptor]?.localPort = Int32(UInt16(bigEndian: address.sin_port)) }
    }
    return connections.first { $0.value.localPort == localPort }?.key
  }

  private func setCork(_ descriptor: Int32, _ value: Int32) {
    var value = value
    setsockopt(descriptor, Int32(IPPROTO_TCP), TCP_CORK, &value, 4)
  }

  private func register(_ descriptor: Int32, _ flags: UInt32) {
    var event = epoll_event()
    (event.data.fd, event.events) = (descriptor, flags)
    let isKnown = connections[descriptor]?.isRegistered == true
    if isKnown || epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event) != 0 {
      epoll_ctl(epoll, EPOLL_CTL_MOD, descriptor, &event)
      if isKnown { return }
    }
    connections[descriptor]?.isRegistered = true
  }

  private func unregister(_ descriptor: Int32) {
    epoll_ctl(epoll, EPOLL_CTL_DEL, descriptor, nil)
    connections[descriptor]?.isRegistered = false
  }

  private func retire(_ descriptor: Int32) {
    unregister(descriptor)
    shutdown(descriptor, Int32(SHUT_RDWR))
    var scrap = [UInt8](repeating: 0, count: 64 << 10)
    for _ in 0..<256 where recv(descriptor, &scrap, scrap.count, Int32(MSG_DONTWAIT)) <= 0 { return }
  }
}
#endif
