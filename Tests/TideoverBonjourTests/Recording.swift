import TestSupport
import Testing
import TideoverSupport

/// Gathers a sequence's elements in the background.
final class Recording<Element: Sendable>: Sendable {
  private let seen: Locked<[Element]> = Locked([])
  private let task: Task<Void, Never>

  init(_ stream: AsyncThrowingStream<Element, any Error>) {
    task = Task { [seen] in
      do { for try await element in stream { seen.append(element) } } catch { Issue.record(error) }
    }
  }

  deinit { task.cancel() }

  var elements: [Element] { seen.current }
}
