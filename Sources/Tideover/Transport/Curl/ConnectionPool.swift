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
}
#endif
