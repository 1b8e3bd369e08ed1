#if os(Linux)
internal import CCurl
import TideoverSupport

extension TransportMetrics {
  /// Reads a handle whose transfer has ended. libcurl gives each time from the start, and zero for a step not reached.
  init(handle: UnsafeMutableRawPointer, wasSent: Bool) {
    self.init()
    func time(_ info: CURLINFO) -> Duration? {
      let microseconds = tide_get_size(handle, info)
      return microseconds > 0 ? .microseconds(microseconds) : nil
    }
    sentBytes = Int(tide_get_size(handle, CURLINFO_SIZE_UPLOAD_T))
    receivedBytes = Int(tide_get_size(handle, CURLINFO_SIZE_DOWNLOAD_T))
    if wasSent { isConnectionReused = tide_get_long(handle, CURLINFO_NUM_CONNECTS) == 0 }
    guard isConnectionReused != true, let resolved = time(CURLINFO_NAMELOOKUP_TIME_T) else { return }
    dns = resolved
    guard let connected = time(CURLINFO_CONNECT_TIME_T) else { return }
    connect = max(connected - resolved, .zero)
    tls = time(CURLINFO_APPCONNECT_TIME_T).map { max($0 - connected, .zero) }
  }
}
#endif
