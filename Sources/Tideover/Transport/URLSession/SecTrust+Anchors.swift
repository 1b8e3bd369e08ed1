#if canImport(Security)
import Foundation
import Security

extension SecTrust {
  /// Whether the chain, with its host name policy, leads to one of `anchors` (DER certificates).
  func isValid(anchors: [Data]) -> Bool {
    let certificates = anchors.compactMap { SecCertificateCreateWithData(nil, $0 as CFData) }
    return !certificates.isEmpty && SecTrustSetAnchorCertificates(self, certificates as CFArray) == errSecSuccess
      && SecTrustEvaluateWithError(self, nil)
  }
}
#endif
