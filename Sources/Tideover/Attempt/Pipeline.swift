/// What every attempt on one queue passes through.
final class Pipeline: Sendable {
  let transport: any Transport
  let middleware: [any Middleware]
  let coder: Coder
  let maxRedirects: Int
  let followsRedirect: (@Sendable (RedirectContext) -> Bool)?
  let clock: any RecoveryClock
  let recorder: TrafficRecorder?
  let log: TrafficLog?

  init(
    transport: any Transport, middleware: [any Middleware], coder: Coder, maxRedirects: Int,
    followsRedirect: (@Sendable (RedirectContext) -> Bool)?, clock: any RecoveryClock, recorder: TrafficRecorder?,
    log: TrafficLog?
  ) {
    self.transport = transport
    self.middleware = middleware
    self.coder = coder
    self.maxRedirects = maxRedirects
    self.followsRedirect = followsRedirect
    self.clock = clock
    self.recorder = recorder
    self.log = log
  }

  var isTraced: Bool { recorder != nil || log != nil }
}
