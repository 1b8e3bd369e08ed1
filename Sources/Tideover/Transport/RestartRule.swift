/// When a transport may end a request that has left, so that the queue can start it again on a new connection.
package enum RestartRule: Sendable {
  /// It cannot be sent twice. If the path returns it may still succeed, and ending it would leave it `unknown`.
  case never
  /// Only when its connection belongs to a network that the device has left.
  case onNetworkChange
  /// Also when its connection seems to have gone silent.
  case onSuspicion
}

/// What the queue offers the built-in transports while they carry a request.
package protocol RequestSupervisor: AnyObject, Sendable {
  /// This many more bytes have been received, or acknowledged by the peer. They keep a slow attempt from timing out.
  func moved(bytes: Int)

  /// Throws if the request must no longer leave. Ask when connecting took long, since the device may have slept.
  func confirmDeparture() throws

  /// The transport is busy with work on this device, which the attempt's timeout must not count.
  func stopTimeout()

  /// That work is done, and the attempt gets a whole timeout from now.
  func restartTimeout()
}
