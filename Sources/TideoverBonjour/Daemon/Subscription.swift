import Foundation

/// Keeps one request going across restarts of the daemon.
///
/// `@unchecked Sendable`: it is touched only on the daemon's queue.
final class Subscription: @unchecked Sendable {
  enum Event {
    case reply(DaemonReply)
    /// A new daemon has the request, and knows nothing of the earlier replies.
    case reconnected
    /// The subscription has ended.
    case failed(BonjourError)
  }

  /// What is asked at the next connection.
  var request: DaemonRequest

  private var receive: ((Event) -> Void)?
  private var operation: DaemonOperation?
  private var hasConnected: Bool = false

  init(_ request: DaemonRequest, receive: @escaping (Event) -> Void) {
    self.request = request
    self.receive = receive
  }

  func start() {
    guard receive != nil else { return }
    do {
      operation = try DaemonOperation(request) { [self] result in
        switch result {
        case .success(let reply): receive?(.reply(reply))
        case .failure(let error): fail(error)
        }
      }
      if hasConnected { receive?(.reconnected) }
      hasConnected = true
    } catch {
      fail(error as? BonjourError ?? BonjourError(.refused, "\(error)"))
    }
  }

  func stop() {
    operation?.stop()
    operation = nil
    receive = nil
  }

  /// A daemon that is away gets the record with the next registration.
  func update(txt: Data) throws {
    do { try operation?.update(txt: txt) } catch let error as BonjourError where error.kind == .noDaemon { fail(error) }
  }

  private func fail(_ error: BonjourError) {
    guard hasConnected, error.kind == .noDaemon else {
      let receive = receive
      stop()
      receive?(.failed(error))
      return
    }
    operation?.stop()
    operation = nil
    DaemonOperation.queue.asyncAfter(deadline: .now() + 0.5) { self.start() }
  }
}
