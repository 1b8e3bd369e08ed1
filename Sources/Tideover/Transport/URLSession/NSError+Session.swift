import Foundation

/// What lies beneath one of URLSession's errors.
///
/// The keys that begin with an underscore are not documented. If one is missing, the error's own code decides.
extension NSError {
  /// The `CFStreamError` domains of system calls and of TLS.
  private static let posixStreamDomain: Int = 1
  private static let tlsStreamDomain: Int = 3
  /// `errSSLClosedGraceful`, `errSSLClosedAbort` and `errSSLClosedNoNotify`.
  private static let tlsClosedCodes: Set<Int> = [-9805, -9806, -9816]
  private static let posixClosedCodes: Set<Int> = [Int(ECONNRESET), Int(EPIPE)]
  /// How a path describes the reasons that `NWPath.UnsatisfiedReason` has names for.
  private static let restrictionsByWords: [(words: String, restriction: NetworkStatus.Restriction)] = [
    ("Local network prohibited", .localNetworkDenied), ("Denied over cellular", .cellularDenied),
    ("Denied over Wi-Fi", .wifiDenied),
  ]
  /// URLSession's errors are two or three deep. The limit ends a chain that leads back to itself.
  private static let maxDepth: Int = 8

  /// Whether the peer closed or reset the connection, as opposed to refusing a certificate or a cipher.
  var showsDroppedConnection: Bool {
    chain.contains { error in
      error.holds(Self.tlsClosedCodes, domain: NSOSStatusErrorDomain, streamDomain: Self.tlsStreamDomain)
        || error.holds(Self.posixClosedCodes, domain: NSPOSIXErrorDomain, streamDomain: Self.posixStreamDomain)
    }
  }

  /// Whether there is a network, but the request or its session may not use it. Linux lacks the key's constant.
  var showsUnsuitableNetwork: Bool { chain.contains { $0.userInfo["NSURLErrorNetworkUnavailableReasonKey"] != nil } }

  /// The setting that blocked this request's own path. The monitor's path leads to the internet, and so says nothing
  /// about a host on the local network (TN3179).
  var restriction: NetworkStatus.Restriction? {
    let paths = chain.compactMap { $0.userInfo["_NSURLErrorNWPathKey"] }.map { "\($0)" }
    return Self.restrictionsByWords.first { words, _ in paths.contains { $0.contains(words) } }?.restriction
  }

  /// This error and those beneath it.
  private var chain: [NSError] {
    Array(sequence(first: self) { $0.userInfo[NSUnderlyingErrorKey] as? NSError }.prefix(Self.maxDepth))
  }

  private func holds(_ codes: Set<Int>, domain: String, streamDomain: Int) -> Bool {
    if self.domain == domain, codes.contains(code) { return true }
    guard let streamCode = userInfo["_kCFStreamErrorCodeKey"] as? Int else { return false }
    return userInfo["_kCFStreamErrorDomainKey"] as? Int == streamDomain && codes.contains(streamCode)
  }
}
