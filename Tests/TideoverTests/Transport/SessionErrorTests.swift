import Foundation
import TestSupport
import Testing
import TideoverTesting

@testable import Tideover

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

/// What URLSession's errors mean. They are built here in the shapes that Apple's systems log.
struct SessionErrorTests {
  private func error(_ code: Int, _ info: [String: Any] = [:], beneath: NSError? = nil) -> NSError {
    var info = info
    info[NSUnderlyingErrorKey] = beneath
    return NSError(domain: NSURLErrorDomain, code: code, userInfo: info)
  }

  private func streamInfo(domain: Int, code: Int) -> [String: Any] {
    ["_kCFStreamErrorDomainKey": domain, "_kCFStreamErrorCodeKey": code]
  }

  @Test(
    arguments: [
      (3, -9805, .connectionLost), (3, -9806, .connectionLost), (3, -9816, .connectionLost),
      (1, Int(ECONNRESET), .connectionLost), (3, -9802, .tls), (3, -9824, .tls), (3, -9836, .tls),
      (4, Int(ECONNRESET), .tls),
    ] as [(Int, Int, TransportError.Kind)])
  func onlyADroppedHandshakeIsNoTLSFailure(domain: Int, code: Int, kind: TransportError.Kind) {
    let info = streamInfo(domain: domain, code: code)
    let domainName = [1: NSPOSIXErrorDomain, 3: NSOSStatusErrorDomain][domain] ?? "other"
    let failed = NSURLErrorSecureConnectionFailed
    let shapes = [
      error(failed, info),
      error(failed, beneath: NSError(domain: "kCFErrorDomainCFNetwork", code: failed, userInfo: info)),
      error(failed, beneath: NSError(domain: domainName, code: code)),
    ]
    for shape in shapes { #expect(TransportError(session: shape, stage: .sent, isWrite: true).kind == kind) }
  }

  @Test(arguments: [false, true], [false, true])
  func aNetworkIsDeclinedOnlyByARequestWithLimits(hasReason: Bool, limitsCost: Bool) {
    let offline = error(
      NSURLErrorNotConnectedToInternet, hasReason ? ["NSURLErrorNetworkUnavailableReasonKey": 1] : [:])
    let result = TransportError(session: offline, stage: .sent, isWrite: false, limitsCost: limitsCost)
    #expect(result.kind == (hasReason && limitsCost ? .networkDeclined : .noNetwork))
    #expect(result.stage == .notSent)
  }

  @Test(
    arguments: [
      ("unsatisfied (Local network prohibited), interface: en0[802.11], ipv4, uses wifi", .localNetworkDenied),
      ("unsatisfied (Denied over cellular interface), interface: pdp_ip0[lte]", .cellularDenied),
      ("unsatisfied (Denied over Wi-Fi interface), interface: en0[802.11]", .wifiDenied),
      ("unsatisfied (No network route)", nil),
    ] as [(String, NetworkStatus.Restriction?)])
  func theRequestsOwnPathNamesTheSetting(path: String, restriction: NetworkStatus.Restriction?) {
    let code = NSURLErrorNotConnectedToInternet
    let beneath = NSError(domain: "kCFErrorDomainCFNetwork", code: code, userInfo: ["_NSURLErrorNWPathKey": path])
    let result = TransportError(session: error(code, beneath: beneath), stage: .sent, isWrite: false)
    #expect(result.kind == .noNetwork)
    #expect(result.restriction == restriction)
  }

  @Test func aBadCertificateStaysFinalWhateverIsBeneathIt() {
    let untrusted = error(NSURLErrorServerCertificateUntrusted, streamInfo(domain: 3, code: -9806))
    #expect(TransportError(session: untrusted, stage: .sent, isWrite: false).kind == .tls)
  }

  @Test func aDroppedHandshakeIsRetriedButProvesNothingAboutAWrite() async throws {
    let dropped = error(NSURLErrorSecureConnectionFailed, streamInfo(domain: 3, code: -9806))
    #expect(TransportError(session: dropped, stage: .sent, isWrite: true).stage == .sent)
    let ofRead = TransportError(session: dropped, stage: .sent, isWrite: false)
    let harness = Harness(replies: .failure(ofRead), .success(.ok))
    let handle = harness.makeQueue().submit(Fetch.get("/"))
    await harness.advance(by: .seconds(1))
    try await handle.output()
  }
}
