// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation, AlwaysUseLowerCamelCase, OneCasePerLine

// What Swift adds to Darwin's C library, for the macros and variadic functions that it cannot import. The module has
// this name because the toolchain's Foundation imports it. What has no mark is on every system.
@_exported import SwiftGlibc

public var errno: Int32 {
  get { fatalError() }
  set {}
}

public func open(_ path: UnsafePointer<CChar>, _ flags: Int32) -> Int32 { fatalError() }
public func open(_ path: UnsafePointer<CChar>, _ flags: Int32, _ mode: mode_t) -> Int32 { fatalError() }
public func fcntl(_ descriptor: Int32, _ command: Int32) -> Int32 { fatalError() }
public func fcntl(_ descriptor: Int32, _ command: Int32, _ value: Int32) -> Int32 { fatalError() }
public func fcntl(_ descriptor: Int32, _ command: Int32, _ pointer: UnsafeMutableRawPointer) -> Int32 { fatalError() }
public func ioctl(_ descriptor: Int32, _ request: UInt, _ pointer: UnsafeMutableRawPointer) -> Int32 { fatalError() }

public var S_IFMT: mode_t { fatalError() }
public var S_IFIFO: mode_t { fatalError() }
public var S_IFCHR: mode_t { fatalError() }
public var S_IFDIR: mode_t { fatalError() }
public var S_IFREG: mode_t { fatalError() }
public var S_IFLNK: mode_t { fatalError() }
public var S_IFSOCK: mode_t { fatalError() }
public var S_IRUSR: mode_t { fatalError() }
public var S_IWUSR: mode_t { fatalError() }
@available(iOS 10, macOS 10.12, tvOS 10, watchOS 3, *)
public var CLOCK_MONOTONIC_RAW: clockid_t { fatalError() }
public var SIG_DFL: sig_t? { fatalError() }
public var SIG_IGN: sig_t { fatalError() }

public enum POSIXErrorCode: Int32, Sendable {
  case EPERM = 1
  case ENOENT, EINTR, EIO, EBADF, EACCES, EEXIST, EINVAL, EMFILE, EFBIG, ENOSPC, EROFS, EPIPE, EAGAIN, EADDRINUSE
  case EADDRNOTAVAIL, ENETDOWN, ENETUNREACH, ENETRESET, ECONNABORTED, ECONNRESET, ENOTCONN, ETIMEDOUT, ECONNREFUSED
  case EHOSTDOWN, EHOSTUNREACH, EDQUOT, ECANCELED
}
