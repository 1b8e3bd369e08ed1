import Foundation
import Tideover
import TideoverSupport

/// Something that a test needs did not happen.
package struct TestFailure: Error, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}

/// Waits until `condition` holds. The limit only keeps a broken test from hanging.
package func eventually(
  within limit: Duration = .seconds(60), file: String = #fileID, line: Int = #line,
  isolation: isolated (any Actor)? = #isolation, _ condition: () async throws -> Bool
) async throws {
  let end = ContinuousClock.now + limit
  while try await !condition() {
    guard ContinuousClock.now < end else { throw TestFailure("\(file):\(line): the condition never held") }
    try await Task.sleep(for: .milliseconds(2))
  }
}

extension Locked<Int> {
  /// Adds one, and returns the new count.
  @discardableResult
  package func increment() -> Int {
    withLock { count in
      count += 1
      return count
    }
  }
}

extension Locked where Value: RangeReplaceableCollection {
  package func append(_ element: Value.Element) { withLock { $0.append(element) } }
}

extension CommandHandle {
  package var isFinished: Bool { promise.result != nil }

  /// The output of a command that must succeed without the clock being advanced.
  @discardableResult
  package func output(file: String = #fileID, line: Int = #line) async throws -> Output {
    try await eventually(file: file, line: line) { isFinished }
    return try await value
  }

  /// The failure of a command that must fail without the clock being advanced.
  package func failure(file: String = #fileID, line: Int = #line) async throws -> CommandFailure {
    do { try await output(file: file, line: line) } catch let failure as CommandFailure { return failure }
    throw TestFailure("\(file):\(line): the command succeeded")
  }
}

extension HTTPRequest {
  package var bodyText: String { String(decoding: body?.data ?? Data(), as: UTF8.self) }
}
