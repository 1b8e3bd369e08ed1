#if os(Linux)
internal import CCurl
import Foundation

extension TransportOptions {
  private static let systemBundle: String? = {
    let environment = ProcessInfo.processInfo.environment["SSL_CERT_FILE"]
    let candidates = [environment, "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"]
    return candidates.compactMap { $0 }.first { access($0, R_OK) == 0 }
  }()

  /// Sets up a new handle with what holds for every origin.
  func apply(to handle: UnsafeMutableRawPointer) {
    _ = tide_set_long(handle, CURLOPT_NOSIGNAL, 1)
    _ = tide_set_long(handle, CURLOPT_SSLVERSION, Int(CURL_SSLVERSION_TLSv1_2))
    tide_abandon_lookups(handle)
    guard let bundle = authorityFile?.path ?? Self.systemBundle else { return }
    // Only a bundle with no folder beside it is parsed once for all connections.
    _ = tide_set_text(handle, CURLOPT_CAINFO, bundle)
    _ = tide_set_text(handle, CURLOPT_CAPATH, nil)
  }

  /// Sets the proxy, pins and client certificate for one origin. Returns false if libcurl refuses one.
  func applyRoute(to origin: Origin, on handle: UnsafeMutableRawPointer) -> Bool {
    let followsSystem = proxy.isSystem && !origin.isLoopback
    var texts = [
      (CURLOPT_PROXY, followsSystem ? nil : proxy.url?.absoluteString ?? ""),
      (CURLOPT_NOPROXY, followsSystem ? nil : ""),
    ]
    if !pinnedKeys.isEmpty || !clientCertificates.isEmpty {
      // An empty list matches nothing, so that a mistake cannot turn pinning off.
      let pins = pinnedKeys[origin.host].map { "sha256//" + $0.joined(separator: ";sha256//") }
      let certificate = clientCertificates[origin.host]
      texts += [
        (CURLOPT_PINNEDPUBLICKEY, pins), (CURLOPT_SSLCERT, certificate?.file.path), (CURLOPT_SSLCERTTYPE, "P12"),
        (CURLOPT_KEYPASSWD, certificate?.password),
      ]
    }
    return texts.allSatisfy { tide_set_text(handle, $0, $1) == CURLE_OK }
  }
}
#endif
