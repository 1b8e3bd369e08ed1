#if os(Linux)
internal import CCurl
import Foundation

/// The kernel's side of one connection. It does not own its descriptor.
struct TCPSocket {
  /// An IPv4 or IPv6 address with its port.
  struct Address {
    private var storage: sockaddr_storage = sockaddr_storage()
    private var length: socklen_t = socklen_t(MemoryLayout<sockaddr_storage>.size)

    /// Takes `getsockname` or `getpeername`.
    fileprivate init?(
      of descriptor: Int32, _ call: (Int32, UnsafeMutablePointer<sockaddr>?, UnsafeMutablePointer<socklen_t>?) -> Int32
    ) {
      var length = length
      let result = withUnsafeMutableBytes(of: &storage) {
        call(descriptor, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), &length)
      }
      guard result == 0 else { return nil }
      self.length = length
    }

    /// The port is at the same place in both kinds of address.
    var port: Int32 {
      withUnsafeBytes(of: storage) { Int32(UInt16(bigEndian: $0.load(as: sockaddr_in.self).sin_port)) }
    }

    /// The address as libcurl writes it.
    var host: String {
      var text = [CChar](repeating: 0, count: Int(INET6_ADDRSTRLEN))
      let family = Int32(storage.ss_family)
      let offset =
        family == AF_INET
        ? MemoryLayout<sockaddr_in>.offset(of: \.sin_addr) : MemoryLayout<sockaddr_in6>.offset(of: \.sin6_addr)
      _ = withUnsafeBytes(of: storage) {
        inet_ntop(family, $0.baseAddress?.advanced(by: offset ?? 0), &text, socklen_t(text.count))
      }
      return String(decoding: text.prefix { $0 != 0 }.map(UInt8.init), as: UTF8.self)
    }

    /// The address that a new connection to this one would come from, or nil if there is no route.
    ///
    /// Connecting a datagram socket looks the route up, and sends nothing.
    var currentSource: Address? {
      let descriptor = socket(Int32(storage.ss_family), Int32(SOCK_DGRAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
      guard descriptor >= 0 else { return nil }
      defer { close(descriptor) }
      let result = withUnsafeBytes(of: storage) {
        connect(descriptor, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), length)
      }
      return result == 0 ? Address(of: descriptor, getsockname) : nil
    }
  }

  /// The most that Linux allows. With few, the kernel would end a write that could outlive a short loss of signal.
  private static let maxUnansweredProbes: Int32 = 127

  let descriptor: Int32

  var localAddress: Address? { Address(of: descriptor, getsockname) }
  /// Nil until it is connected.
  var peerAddress: Address? { Address(of: descriptor, getpeername) }
  var unacknowledgedBytes: Int { Int(tide_unacknowledged_bytes(descriptor)) }

  var reading: ConnectionHealth.Reading {
    var info = tide_tcp_info()
    var length = socklen_t(MemoryLayout<tide_tcp_info>.size)
    getsockopt(descriptor, Int32(IPPROTO_TCP), TCP_INFO, &info, &length)
    return ConnectionHealth.Reading(
      quietTime: Double(min(info.last_ack_recv, info.last_data_recv)) / 1e3, unansweredProbes: Int(info.probes),
      retransmissions: Int(info.retransmits), answerTime: (Double(info.rtt) + 4 * Double(info.rttvar)) / 1e6,
      acknowledgedBytes: Int(clamping: info.bytes_acked), receivedBytes: Int(clamping: info.bytes_received))
  }

  /// Sends a keep-alive probe whenever nothing has been heard for `interval` seconds. Nil stops that.
  func probe(every interval: Double?) {
    set(SO_KEEPALIVE, level: SOL_SOCKET, to: interval == nil ? 0 : 1)
    guard let interval else { return }
    set(TCP_KEEPCNT, to: Self.maxUnansweredProbes)
    set(TCP_KEEPINTVL, to: Int32(interval))
    // Set last, this counts the quiet time that has already passed, so an idle connection is probed at once.
    set(TCP_KEEPIDLE, to: Int32(interval))
  }

  /// Makes the kernel take no more than about this many bytes that it cannot send yet.
  func limitUnsentBytes(to count: Int32) { set(TCP_NOTSENT_LOWAT, to: count) }

  func setCorked(_ isCorked: Bool) { set(TCP_CORK, to: isCorked ? 1 : 0) }

  /// Whether closing it, even by the process being killed, drops unacknowledged bytes. Usually they are sent on.
  func setResetsOnClose(_ resets: Bool) {
    var value = linger(l_onoff: resets ? 1 : 0, l_linger: 0)
    setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &value, socklen_t(MemoryLayout<linger>.size))
  }

  /// Ends the connection and drops all that the kernel holds for it, but leaves the descriptor open for libcurl.
  func reset() {
    var nowhere = sockaddr()
    nowhere.sa_family = sa_family_t(AF_UNSPEC)
    _ = connect(descriptor, &nowhere, socklen_t(MemoryLayout<sockaddr>.size))
  }

  private func set(_ option: Int32, level: Int32 = Int32(IPPROTO_TCP), to value: Int32) {
    var value = value
    setsockopt(descriptor, level, option, &value, socklen_t(MemoryLayout<Int32>.size))
  }
}
#endif
