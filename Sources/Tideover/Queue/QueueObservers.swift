import Foundation

/// Everyone who follows one queue.
final class QueueObservers: Sendable {
  let activity: LiveCount = LiveCount(0)
  let events: Broadcast<CommandEvent> = Broadcast()
  let completions: Broadcast<any Sendable> = Broadcast()
  private let notificationCenter: NotificationCenter?

  init(notificationCenter: NotificationCenter?) { self.notificationCenter = notificationCenter }

  func completed<C: Command>(_ command: C, id: Int, _ result: Result<C.Output, any Error>, plan: Plan?) {
    events.send(
      CommandEvent(
        kind: .completed, id: id, commandType: C.self, request: plan?.request.description, error: result.error))
    completions.send(Completion(id: id, command: command, result: result))
    if let notificationCenter { post(Completion(id: id, command: command, result: result), to: notificationCenter) }
  }

  @inline(never)
  private func post<C: Command>(_ completion: Completion<C>, to center: NotificationCenter) {
    DispatchQueue.main.async {
      center.post(name: C.completionNotification, object: nil, userInfo: [Completion<C>.key: completion])
    }
  }
}

extension Result {
  fileprivate var error: Failure? { if case .failure(let error) = self { error } else { nil } }
}
