import Dispatch

/// Runs blocking work on a dispatch queue, so that it holds no thread of Swift's own pool.
package func onBlockingThread<Value: Sendable>(
  _ queue: DispatchQueue = .global(), _ body: @escaping @Sendable () throws -> Value
) async throws -> Value {
  let piece = PieceOfWork.current?.tracker.begin()
  return try await withCheckedThrowingContinuation { continuation in
    queue.async {
      continuation.resume(with: Result(catching: body))
      piece?.end()
    }
  }
}
