import Foundation
import Tideover
import TideoverLive

/// Sends each line of standard input to a WebSocket, and says which lines may not have arrived.
///
/// One line is read at a time, so the rest wait in their pipe or file while the socket is disconnected.
final class SocketInput: Sendable {
  private typealias SentLine = (number: Int, message: OutgoingMessage)

  /// The same as the limit on a message from the server.
  private static let maxLineBytes: Int = 16 << 20
  /// Reading stops while this many lines await their confirmation.
  private static let maxUnconfirmedLines: Int = 1000

  private let sentLines: AsyncStream<SentLine>.Continuation
  private let confirming: Task<Void, Never>
  private let hadBadLine: Guarded<Bool> = Guarded(false)
  private let room: DispatchSemaphore = DispatchSemaphore(value: 0)

  init(sendingTo socket: WebSocket) {
    let (lines, continuation) = AsyncStream.makeStream(of: SentLine.self)
    sentLines = continuation
    for _ in 0..<Self.maxUnconfirmedLines { room.signal() }
    confirming = Task { [room] in
      for await line in lines {
        do { try await line.message.confirm() } catch {
          let fate = (error as? CommandFailure)?.isWriteInDoubt == true ? "may not have arrived" : "was not sent"
          Console.note("tide: Line \(line.number) \(fate). \(error.explanation)")
        }
        room.signal()
      }
    }
    // Reading blocks, so it has a thread of its own.
    Thread.detachNewThread { self.sendLines(to: socket) }
  }

  /// Call it when the socket has ended. It returns once every line that was given to that has been accounted for.
  func finish() async -> ExitStatus {
    sentLines.finish()
    await confirming.value
    return hadBadLine.update { $0 } ? .failed : .succeeded
  }

  private func sendLines(to socket: WebSocket) {
    var input = LineReader(descriptor: STDIN_FILENO, maxBytes: Self.maxLineBytes)
    for number in 1... {
      guard socket.state != .closed, let line = input.next() else { return }
      do {
        let message = socket.submit(.text(try line.get()))
        sentLines.yield((number, message))
        waitUntilSent(message)
        room.wait()
      } catch {
        hadBadLine.update { $0 = true }
        Console.note("tide: Line \(number) was not sent: \(error).")
      }
    }
  }

  private func waitUntilSent(_ message: OutgoingMessage) {
    let done = DispatchSemaphore(value: 0)
    Task {
      try? await message.waitUntilSent()
      done.signal()
    }
    done.wait()
  }
}
