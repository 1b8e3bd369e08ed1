import Foundation
import TideoverSupport

/// One request that the daemon is working on.
protocol RunningRequest: AnyObject {
  func stop()

  /// Replaces a registered service's TXT record.
  func update(txt: Data) throws
}

/// The way to the mDNS daemon, and what is known about the app's permission to use it.
///
/// `@unchecked Sendable`: its variables are touched only on the daemon's queue.
final class Daemon: @unchecked Sendable {
  typealias Receiver = (Result<DaemonReply, BonjourError>) -> Void

  /// The system's daemon, unless a test has put a fake in its place.
  @TaskLocal static var current: Daemon = Daemon { try DaemonOperation($0, receive: $1) }

  /// Starts a request. It is called on the daemon's queue, and so is the receiver.
  let start: (DaemonRequest, @escaping Receiver) throws -> any RunningRequest
  /// In seconds: how long a denied request waits before it is made again, and how long it must then last to count as
  /// allowed.
  let permissionInterval: Double
  /// Whether any request is waiting for access to the local network.
  let isDenied: LiveValue<Bool> = LiveValue(false)

  /// How many requests are waiting for access to the local network.
  var deniedRequests: Int = 0 { didSet { isDenied.set(deniedRequests > 0) } }

  init(
    permissionInterval: Double = 1, start: @escaping (DaemonRequest, @escaping Receiver) throws -> any RunningRequest
  ) {
    self.permissionInterval = permissionInterval
    self.start = start
  }
}
