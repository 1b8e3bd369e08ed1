import Foundation
import TideoverSupport

/// Everyone who follows one queue.
final class QueueObservers: Sendable {
  let activity: LiveCount = LiveCount(0)
  let events: Broadcast<CommandEvent> = Broadcast()
  let completions: Broadcast<any Sendable> = Broadcast()
  private let notificationCenter: NotificationCenter?

  init(notificationCenter: NotificationCenter?) { self.notificationCenter = notificationCenter }

  /// Whether anyone would hear of a completion.
  var followsCompletions: Bool { notificationCenter != nil || events.isObserved || completions.isObserved }

  @inline(never)
  func completed<C: Command>(_ command: C, id: Int, _ output: C.Output, plan: Plan?) {
    publish(Completion(id: id, command: command, result: .success(output)), error: nil, plan: plan)
  }

  @inline(never)
  func failed(_ command: some Command, id: Int, _ error: any Error, plan: Plan?) {
    publish(Completion(id: id, command: command, result: .failure(error)), error: error, plan: plan)
  }

  private func publish<C: Command>(_ completion: Completion<C>, error: (any Error)?, plan: Plan?) {
    events.send(
      CommandEvent(
        kind: .completed, id: completion.id, commandType: C.self, request: plan?.request.description, error: error))
    completions.send(completion)
    guard let center = notificationCenter else { return }
    DispatchQueue.main.async {
      center.post(name: C.completionNotification, object: nil, userInfo: [Completion<C>.key: completion])
    }
  }
}
