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
  private let epoll: Int32
  private let options: TransportOptions
  private var events: [epoll_event] = Array(repeating: epoll_event(), count: 256)
  private var active: [UnsafeMutableRawPointer: CurlEasy] = [:]
  private var idle: [CurlEasy] = []
  /// When libcurl wants to be called, in nanoseconds of uptime.
  private var timer: UInt64?

  init(options: TransportOptions) throws {
    self.options = options
    epoll = epoll_create1(Int32(EPOLL_CLOEXEC))
    wakeDescriptor = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
    guard epoll >= 0, wakeDescriptor >= 0, Self.isInitialised, let multi = curl_multi_init() else {
      let detail = "libcurl could not start: \(String(cString: strerror(errno)))"
      for descriptor in [epoll, wakeDescriptor] where descriptor >= 0 { Glibc.close(descriptor) }
      throw TransportError(.refused, stage: .notSent, detail: detail)
    }
    self.multi = multi
    watch(wakeDescriptor, CURL_POLL_IN)
    _ = tide_multi_set_long(multi, CURLMOPT_MAXCONNECTS, Self.poolSize)
    tide_multi_set_callbacks(
      multi, Unmanaged.passUnretained(self).toOpaque(),
      { _, socket, interest, context, _ in
        context.map { Unmanaged<CurlMulti>.fromOpaque($0) }?.takeUnretainedValue().watch(socket, interest)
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
    Glibc.close(epoll)
    Glibc.close(wakeDescriptor)
  }

  func add(_ transfer: CurlTransfer) {
    guard let easy = idle.popLast() ?? CurlEasy(options: options), easy.load(transfer),
      curl_multi_add_handle(multi, easy.handle) == CURLM_OK
    else {
      let error = TransportError(.invalidRequest, stage: .notSent, detail: "libcurl did not accept the request.")
      return transfer.finish(.failure(error))
    }
    transfer.handle = easy.handle
    active[easy.handle] = easy
  }

  func cancel(_ transfer: CurlTransfer) {
    guard let handle = transfer.handle else { return }
    transfer.abort(TransportError(.cancelled, stage: transfer.stage))
    finish(handle, CURLE_ABORTED_BY_CALLBACK)
  }

  /// Waits for sockets or libcurl's timer, lets libcurl work, and finishes the transfers that ended.
  func turn(maySleep: Bool, didWake: () -> Void) {
    let count = epoll_wait(epoll, &events, Int32(events.count), maySleep ? millisecondsToTimer : 0)
    if maySleep { didWake() }
    var running: Int32 = 0
    for index in 0..<Int(max(count, 0)) {
      let event = events[index]
      if event.data.fd == wakeDescriptor {
        var value: eventfd_t = 0
        eventfd_read(wakeDescriptor, &value)
        continue
      }
      // An error is passed as "readable", so that libcurl reads what did arrive and finds the cause itself.
      let isReadable = event.events & (EPOLLIN.rawValue | EPOLLHUP.rawValue | EPOLLERR.rawValue) != 0
      let isWritable = event.events & EPOLLOUT.rawValue != 0
      let flags = (isReadable ? CURL_CSELECT_IN : 0) | (isWritable ? CURL_CSELECT_OUT : 0)
      curl_multi_socket_action(multi, event.data.fd, flags, &running)
    }
    if millisecondsToTimer == 0 {
      timer = nil
      curl_multi_socket_action(multi, CURL_SOCKET_TIMEOUT, 0, &running)
    }
    while let message = curl_multi_info_read(multi, &running)?.pointee {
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
    easy.finish(code)
    // A handle remembers its last system error, so one that failed is not used again.
    if code == CURLE_OK, idle.count < Self.poolSize { idle.append(easy) }
  }

  private func watch(_ socket: Int32, _ interest: Int32) {
    guard interest != CURL_POLL_REMOVE else {
      epoll_ctl(epoll, EPOLL_CTL_DEL, socket, nil)
      return
    }
    var event = epoll_event()
    event.data.fd = socket
    event.events =
      (interest & CURL_POLL_IN != 0 ? EPOLLIN.rawValue : 0) | (interest & CURL_POLL_OUT != 0 ? EPOLLOUT.rawValue : 0)
    if epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event) != 0 { epoll_ctl(epoll, EPOLL_CTL_MOD, socket, &event) }
  }
}
#endif
