import Foundation
import TestSupport
import Testing

@testable import Tideover

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

struct ChallengeAnswerTests {
  /// A challenge cannot be made without a sender, although URLSession never uses it.
  private final class Sender: NSObject, URLAuthenticationChallengeSender {
    func use(_ credential: URLCredential, for challenge: URLAuthenticationChallenge) {}
    func continueWithoutCredential(for challenge: URLAuthenticationChallenge) {}
    func cancel(_ challenge: URLAuthenticationChallenge) {}
    func performDefaultHandling(for challenge: URLAuthenticationChallenge) {}
    func rejectProtectionSpaceAndContinue(with challenge: URLAuthenticationChallenge) {}
  }

  private func challenge(_ method: String, fromProxy: Bool = false, failures: Int = 0, scheme: String = "https") throws
    -> URLAuthenticationChallenge
  {
    let url = try #require(URL(string: "\(scheme)://api.example/"))
    let space =
      fromProxy
      ? URLProtectionSpace(
        proxyHost: "proxy.example", port: 80, type: NSURLProtectionSpaceHTTPProxy, realm: nil,
        authenticationMethod: method)
      : URLProtectionSpace(host: "api.example", port: 443, protocol: scheme, realm: nil, authenticationMethod: method)
    let reply = HTTPURLResponse(url: url, statusCode: fromProxy ? 407 : 401, httpVersion: nil, headerFields: nil)
    return URLAuthenticationChallenge(
      protectionSpace: space, proposedCredential: nil, previousFailureCount: failures, failureResponse: reply,
      error: nil, sender: Sender())
  }

  @Test(arguments: [
    NSURLAuthenticationMethodHTTPBasic, NSURLAuthenticationMethodHTTPDigest, NSURLAuthenticationMethodNTLM,
  ])
  func aServersChallengeIsCancelledAndBecomesTheReply(method: String) throws {
    let answer = ChallengeAnswer(to: try challenge(method), proxy: .system) { nil }
    #expect(answer.disposition == .cancelAuthenticationChallenge)
    #expect(answer.replyStatus == 401)
  }

  @Test(arguments: ["NSURLAuthenticationMethodServerTrust", "NSURLAuthenticationMethodClientCertificate"])
  func aTLSChallengeFollowsTheOptionsOrElseTheSystem(method: String) throws {
    let challenge = try challenge(method)
    #expect(ChallengeAnswer(to: challenge, proxy: .system) { nil }.disposition == .performDefaultHandling)

    let credential = URLCredential(user: "checked", password: "", persistence: .none)
    let accepted = ChallengeAnswer(to: challenge, proxy: .system) { credential }
    #expect(accepted.disposition == .useCredential)
    #expect(accepted.credential === credential)

    let refused = ChallengeAnswer(to: challenge, proxy: .system) { throw TestFailure("wrong pin") }
    #expect(refused.disposition == .cancelAuthenticationChallenge)
    #expect(refused.errorKind == .tls)
  }

  @Test func aProxysPasswordIsTriedOnce() throws {
    let own = Proxy.http(try #require(URL(string: "http://ada:p%40ss@proxy.example")))
    func answer(_ proxy: Proxy, failures: Int, scheme: String = "https") throws -> ChallengeAnswer {
      let basic = try challenge(NSURLAuthenticationMethodHTTPBasic, fromProxy: true, failures: failures, scheme: scheme)
      return ChallengeAnswer(to: basic, proxy: proxy) { nil }
    }
    #expect(try answer(own, failures: 0).credential?.password == "p@ss")
    #expect(try answer(.system, failures: 0).disposition == .performDefaultHandling)
    for proxy in [own, .system] {
      #expect(try answer(proxy, failures: 1).errorKind == .invalidRequest)
      #expect(try answer(proxy, failures: 1, scheme: "http").replyStatus == 407)
    }
  }
}

extension ChallengeAnswer {
  fileprivate var replyStatus: Int? {
    if case .endWithReply(let reply) = self { (reply as? HTTPURLResponse)?.statusCode } else { nil }
  }

  fileprivate var errorKind: TransportError.Kind? { if case .fail(let error) = self { error.kind } else { nil } }
}
