#if os(Linux)
internal import CCurl

/// The connections that libcurl may choose from. Releasing it closes them.
///
/// No option keeps libcurl 7.88 from putting more requests on a busy HTTP/2 connection. A new pool does, and the
/// requests that are on the old one keep it alive until they end.
final class ConnectionPool {
  /// Names it without keeping it alive.
  let number: Int
  let share: UnsafeMutableRawPointer

  init?(number: Int) {
    guard let share = curl_share_init() else { return nil }
    self.share = share
    self.number = number
    guard tide_share_connections(share) == CURLSHE_OK else { return nil }
  }

  deinit { curl_share_cleanup(share) }

  /// Frees the descriptors of the idle connections that have been reset.
  ///
  /// libcurl has no call for that, but does it when it looks for a connection to reuse. So this starts a request and
  /// refuses it a socket, which ends it at once with nothing looked up or sent.
  func closeDeadConnections() {
    guard let handle = curl_easy_init() else { return }
    defer { curl_easy_cleanup(handle) }
    tide_set_socket_callbacks(handle, nil, { _, _, _ in CURL_SOCKET_BAD }, nil)
    _ = tide_set_pointer(handle, CURLOPT_SHARE, share)
    _ = tide_set_long(handle, CURLOPT_NOSIGNAL, 1)
    _ = tide_set_text(handle, CURLOPT_PROXY, "")
    // No connection in the pool can be to port 0, so none is reused.
    _ = tide_set_text(handle, CURLOPT_URL, "http://127.0.0.1:0")
    curl_easy_perform(handle)
  }
}
#endif
