import Foundation

/// The few socket calls that a server on loopback needs, the same on Linux and Darwin.
package enum Socket {
  #if os(Linux)
  package static let sendFlags: Int32 = Int32(MSG_NOSIGNAL)
  private static let streamType: Int32 = Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue)
  #else
  package static let sendFlags: Int32 = 0
  private static let streamType: Int32 = SOCK_STREAM
  #endif

  /// A socket bound to 127.0.0.1. Port 0 picks a free port, which later sockets may then share.
  package static func bound(to port: UInt16) throws -> (descriptor: Int32, port: UInt16) {
    let descriptor = socket(AF_INET, streamType, 0)
    guard descriptor >= 0 else { throw lastError }
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_port = port.bigEndian
    address.sin_addr.s_addr = UInt32(0x7F00_0001).bigEndian
    // Sharing before the first bind could be given a port that another server has.
    if port != 0 { enable(SO_REUSEADDR, on: descriptor) }
    let isBound = withUnsafeMutablePointer(to: &address) { pointer in
      pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) { address in
        var length = socklen_t(MemoryLayout<sockaddr_in>.size)
        return bind(descriptor, address, length) == 0 && getsockname(descriptor, address, &length) == 0
      }
    }
    guard isBound else {
      defer { close(descriptor) }
      throw lastError
    }
    enable(SO_REUSEADDR, on: descriptor)
    return (descriptor, UInt16(bigEndian: address.sin_port))
  }

  package static func accept(on listener: Int32) -> Int32? {
    let descriptor = Foundation.accept(listener, nil, nil)
    guard descriptor >= 0 else { return nil }
    _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
    _ = fcntl(descriptor, F_SETFL, 0)
    enable(TCP_NODELAY, level: Int32(IPPROTO_TCP), on: descriptor)
    #if !os(Linux)
    enable(SO_NOSIGPIPE, on: descriptor)
    #endif
    return descriptor
  }

  package static var lastError: POSIXError { POSIXError(POSIXErrorCode(rawValue: errno) ?? .EIO) }

  private static func enable(_ option: Int32, level: Int32 = SOL_SOCKET, on descriptor: Int32) {
    var value: Int32 = 1
    setsockopt(descriptor, level, option, &value, socklen_t(MemoryLayout<Int32>.size))
  }
}
