import Tideover
import TideoverSupport

/// What a loadable shows: a reading, and how its pages' outputs make one value.
struct Query<Value: Sendable> {
  let reading: Reading
  let assemble: @Sendable (_ outputs: [any Sendable], _ hasMore: Bool) -> Value?
}

extension Query {
  init(_ command: some Command<Value>, on queue: CommandQueue) {
    self.init(reading: Reading(command, on: queue)) { outputs, _ in (outputs.first as? Box<Value>)?.value }
  }
}
