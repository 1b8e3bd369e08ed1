import Foundation

/// Turns the first Ctrl-C or SIGTERM into an orderly stop. A second ends the process at once.
///
/// `@unchecked Sendable`: `sources` is set once, and dispatch sources are thread-safe.
final class Interrupts: @unchecked Sendable {
  private let sources: [any DispatchSourceSignal]

  init(_ stop: @escaping @Sendable () -> Void) {
    let isFirst = Guarded(true)
    sources = [SIGINT, SIGTERM].map { number in
      signal(number, SIG_IGN)
      let source = DispatchSource.makeSignalSource(signal: number, queue: .global())
      source.setEventHandler { @Sendable in
        isFirst.update { isFirst in
          guard isFirst else { _exit(128 + number) }
          isFirst = false
        }
        stop()
      }
      source.resume()
      return source
    }
  }
}
