import Foundation
import TideoverSupport

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

/// One URLSession, and so one pool of connections. Each request keeps it alive, and releasing it closes them.
final class ManagedSession: Sendable {
  let session: URLSession
  let delegate: SessionDelegate
  let health: Locked<SessionHealth> = Locked(SessionHealth())

  init(configuration: URLSessionConfiguration, options: TransportOptions) {
    delegate = SessionDelegate(options: options)
    session = URLSession(configuration: configuration, delegate: delegate, delegateQueue: nil)
  }

  deinit { session.finishTasksAndInvalidate() }
}
