#if os(Linux)
internal import CCurl
import Foundation

/// libcurl's multi interface, driven by epoll.
///
/// `@unchecked Sendable`: after it is made, only the loop's thread touches it.
final class CurlMulti: @unchecked Sendable {
  let wakeDescriptor: Int32

  private static let isInitialised: Bool = curl_global_init(Int(CURL_GLOBAL_SSL)) == CURLE_OK
  private static let poolSize: Int = 256

  private let multi: UnsafeMutableRawPointer
  private let sockets: SocketWatcher
  private let options: TransportOptions
  @exclusivity(unchecked) private var active: [UnsafeMutableRawPointer: CurlEasy] = [:]
  /// The active transfers that have a sink.
  @exclusivity(unchecked) private var streaming: [CurlTransfer] = []
  @exclusivity(unchecked) private var idle: [CurlEasy] = []
  /// The tasks whose transfers have ended in this turn.
  @exclusivity(unchecked) private var ended: [CurlTransfer.Waiter] = []
  /// When libcurl wants to be called, in nanoseconds of uptime.
  private var timer: UInt64?
  private var pace: Pace = Pace()

  init(options: TransportOptions) throws {
    self.options = options
    wakeDescriptor = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
    guard wakeDescriptor >= 0, let sockets = SocketWatcher(), Self.isInitialised, let multi = curl_multi_init() else {
      let detail = "libcurl could not start: \(String(cString: strerror(errno)))"
      if wakeDescriptor >= 0 { Glibc.close(wakeDescriptor) }
      throw TransportError(.refused, stage: .notSent, detail: detail)
    }
    self.multi = multi
    self.sockets = sockets
    sockets.watch(wakeDescriptor, CURL_POLL_IN)
    _ = tide_multi_set_long(multi, CURLMOPT_MAXCONNECTS, Self.poolSize)
    tide_multi_set_callbacks(
      multi, Unmanaged.passUnretained(self).toOpaque(),
      { _, socket, interest, context, _ in
        context.map { Unmanaged<CurlMulti>.fromOpaque($0) }?.takeUnretainedValue().sockets.watch(socket, interest)
        return 0
      },
      { _, milliseconds, context in
        context.map { Unmanaged<CurlMulti>.fromOpaque($0) }?.takeUnretainedValue().timer =
          milliseconds < 0 ? nil : DispatchTime.now().uptimeNanoseconds + UInt64(milliseconds) * 1_000_000
        return 0
      })
  }

  /// Frees everything. No transfer is active by now, since each keeps its transport alive.
  func close() {
    idle = []
    curl_multi_cleanup(multi)
    Glibc.close(wakeDescriptor)
  }

  var staysAwake: Bool { pace.staysAwake(at: DispatchTime.now().uptimeNanoseconds) }

  func add(_ transfer: CurlTransfer) {
    guard let easy = idle.popLast() ?? CurlEasy(options: options, sockets: sockets), easy.load(transfer),
      curl_multi_add_handle(multi, easy.handle) == CURLM_OK
    else {
      transfer.abort(TransportError(.invalidRequest, stage: .notSent, detail: "libcurl did not accept the request."))
      return report(transfer.end())
    }
    transfer.handle = easy.handle
    step(isAlone: active.isEmpty)
    active[easy.handle] = easy
    if transfer.sink != nil { streaming.append(transfer) }
  }

  func cancel(_ transfer: CurlTransfer) {
    guard transfer.waiter != nil else { return }
    transfer.abort(TransportError(.cancelled, stage: transfer.stage))
    guard let handle = transfer.handle else { return report(transfer.end()) }
    finish(handle, CURLE_ABORTED_BY_CALLBACK)
  }

  func resume(_ transfer: CurlTransfer) { transfer.handle.flatMap { active[$0] }?.resume() }

  /// Waits for sockets or libcurl's timer, lets libcurl work, and finishes the transfers that ended.
  func turn(maySleep: Bool, didWake: () -> Void) {
    var running: Int32 = 0
    sockets.wait(milliseconds: maySleep ? millisecondsToTimer : 0) {
      if maySleep { didWake() }
    } ready: { descriptor, flags in
      var value: eventfd_t = 0
      guard descriptor != wakeDescriptor else {
        eventfd_read(descriptor, &value)
        return
      }
      curl_multi_socket_action(multi, descriptor, flags, &running)
      finishEnded()
    }
    if millisecondsToTimer == 0 {
      timer = nil
      curl_multi_socket_action(multi, CURL_SOCKET_TIMEOUT, 0, &running)
    }
    finishEnded()
    for transfer in streaming where !transfer.flush() { cancel(transfer) }
    wakeEnded()
  }

  private func step(isAlone: Bool) { pace.step(at: DispatchTime.now().uptimeNanoseconds, isAlone: isAlone) }

  private func report(_ waiter: CurlTransfer.Waiter?) { if let waiter { ended.append(waiter) } }

  /// A thread that is woken tends to take this one's core. Woken for each reply, it would do one and sleep again, so
  /// a batch is handed over with one wake.
  private func wakeEnded() {
    guard ended.count > 1 else {
      ended.popLast()?.resume()
      return
    }
    Task.detached { [ended] in for waiter in ended { waiter.resume() } }
    ended.removeAll(keepingCapacity: true)
  }

  private func finishEnded() {
    var left: Int32 = 0
    while let message = curl_multi_info_read(multi, &left)?.pointee {
      if message.msg == CURLMSG_DONE, let handle = message.easy_handle { finish(handle, message.data.result) }
    }
  }

  private var millisecondsToTimer: Int32 {
    guard let timer else { return -1 }
    let now = DispatchTime.now().uptimeNanoseconds
    return timer <= now ? 0 : Int32(clamping: (timer - now + 999_999) / 1_000_000)
  }

  private func finish(_ handle: UnsafeMutableRawPointer, _ code: CURLcode) {
    guard let easy = active.removeValue(forKey: handle) else { return }
    curl_multi_remove_handle(multi, handle)
    if !streaming.isEmpty { streaming.removeAll { $0.handle == handle } }
    report(easy.finish(code))
    step(isAlone: active.isEmpty && ended.count == 1)
    // A handle remembers its last system error, so one that failed is not used again.
    if code == CURLE_OK, idle.count < Self.poolSize { idle.append(easy) }
  }
}
#endif
