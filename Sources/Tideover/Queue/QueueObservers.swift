import Foundation

/// Everyone who follows one queue.
final class QueueObservers: Sendable {
  let activity: LiveCount = LiveCount(0)
  let events: Broadcast<CommandEvent> = Broadcast()
  let completions: Broadcast<any Sendable> = Broadcast()

  private let notificationCenter: NotificationCenter?

  init(notificationCenter: NotificationCenter?) { self.notificationCenter = notificationCenter }

  func completed<C: Command>(_ completion: Completion<C>, request: HTTPRequest?) {
    let error: (any Error)? = if case .failure(let error) = completion.result { error } else { nil }
    events.send(
      CommandEvent(
        kind: .completed, id: completion.id, commandType: C.self, request: request?.description, error: error))
    completions.send(completion)
    guard let notificationCenter else { return }
    DispatchQueue.main.async {
      notificationCenter.post(name: C.completionNotification, object: nil, userInfo: [Completion<C>.key: completion])
    }
  }
}
