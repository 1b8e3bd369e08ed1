/// What every attempt on one queue passes through.
final class Pipeline: Sendable {
  let transport: any Transport
  let middleware: [any Middleware]
  let coder: Coder
  let maxRedirects: Int
  let clock: any RecoveryClock

  init(
    transport: any Transport, middleware: [any Middleware], coder: Coder, maxRedirects: Int, clock: any RecoveryClock
  ) {
    self.transport = transport
    self.middleware = middleware
    self.coder = coder
    self.maxRedirects = maxRedirects
    self.clock = clock
  }
}
