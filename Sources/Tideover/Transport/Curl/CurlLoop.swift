#if os(Linux)
internal import CCurl
import Foundation

/// The mailbox of the thread that runs libcurl. The thread starts with the first request.
final class CurlLoop: Sendable {
  private struct Mailbox {
    var starting: [CurlTransfer] = []
    var cancelling: [CurlTransfer] = []
    var resuming: [CurlTransfer] = []
    var wakeDescriptor: Int32?
    /// Whether the thread may be blocked in `epoll_wait`. While it is not, posting needs no system call.
    var isAsleep: Bool = false
    var isStopped: Bool = false

    mutating func wake() {
      guard isAsleep, let wakeDescriptor else { return }
      isAsleep = false
      eventfd_write(wakeDescriptor, 1)
    }
  }

  /// Small batches keep replies flowing to the app's threads while this one is busy sending.
  private static let startsPerTurn: Int = 8

  private let mailbox: Locked<Mailbox> = Locked(Mailbox())
  private let options: TransportOptions

  init(options: TransportOptions) { self.options = options }

  func start(_ transfer: CurlTransfer, continuation: UnsafeContinuation<HTTPResponse, any Error>) {
    do {
      try mailbox.withLock { mailbox in
        if transfer.isCancelled { throw TransportError(.cancelled, stage: .notSent) }
        if mailbox.wakeDescriptor == nil { mailbox.wakeDescriptor = try startThread() }
        transfer.continuation = continuation
        if transfer.sink != nil { transfer.resume = { self.resume(transfer) } }
        mailbox.starting.append(transfer)
        mailbox.wake()
      }
    } catch {
      continuation.resume(throwing: error)
    }
  }

  func cancel(_ transfer: CurlTransfer) {
    mailbox.withLock { mailbox in
      transfer.isCancelled = true
      mailbox.cancelling.append(transfer)
      mailbox.wake()
    }
  }

  private func resume(_ transfer: CurlTransfer) {
    mailbox.withLock { mailbox in
      mailbox.resuming.append(transfer)
      mailbox.wake()
    }
  }

  func stop() {
    mailbox.withLock { mailbox in
      mailbox.isStopped = true
      mailbox.wake()
    }
  }

  private func startThread() throws -> Int32 {
    let multi = try CurlMulti(options: options)
    let thread = Thread { self.run(multi) }
    thread.name = "tideover.curl"
    thread.start()
    return multi.wakeDescriptor
  }

  private func run(_ multi: CurlMulti) {
    // A write to a closed TLS connection raises SIGPIPE, which would end the process.
    var signals = sigset_t()
    sigemptyset(&signals)
    sigaddset(&signals, SIGPIPE)
    pthread_sigmask(SIG_BLOCK, &signals, nil)

    var starting: ArraySlice<CurlTransfer> = []
    var cancelling: [CurlTransfer] = []
    var resuming: [CurlTransfer] = []
    while true {
      let (isStopped, maySleep) = mailbox.withLock { mailbox in
        if starting.isEmpty { (starting, mailbox.starting) = (mailbox.starting[...], []) }
        swap(&cancelling, &mailbox.cancelling)
        swap(&resuming, &mailbox.resuming)
        mailbox.isAsleep = starting.isEmpty && cancelling.isEmpty && resuming.isEmpty && !mailbox.isStopped
        return (mailbox.isStopped, mailbox.isAsleep)
      }
      if isStopped { return multi.close() }
      for transfer in cancelling { multi.cancel(transfer) }
      for transfer in starting.prefix(Self.startsPerTurn) where transfer.continuation != nil { multi.add(transfer) }
      starting = starting.count > Self.startsPerTurn ? starting.dropFirst(Self.startsPerTurn) : []
      for transfer in resuming { multi.resume(transfer) }
      resuming.removeAll()

      cancelling.removeAll(keepingCapacity: true)
      multi.turn(maySleep: maySleep) { mailbox.withLock { $0.isAsleep = false } }
    }
  }
}
#endif
