import Foundation
import Testing
import TideoverSupport

@testable import Tideover

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

/// The decisions of both transports, without their sockets.
struct ConnectionHealthTests {
  private typealias Reading = ConnectionHealth.Reading

  /// The health of a connection that was last heard at time 0, and has been waited for since `since`.
  private func health(_ reading: Reading, since: Double = 0, at now: Double) -> ConnectionHealth {
    var health = ConnectionHealth(connectedAt: 0)
    health.expectAnswer(at: since)
    health.observe(reading, at: now)
    return health
  }

  @Test func silenceNeedsTwoMissesAndTimeForTheirAnswers() {
    #expect(health(Reading(quietTime: 2.4, unansweredProbes: 2), at: 2.4).isSilent)
    #expect(health(Reading(quietTime: 2.4, retransmissions: 3), at: 2.4).isSilent)
    #expect(!health(Reading(quietTime: 2.1, unansweredProbes: 2), at: 2.1).isSilent)
    #expect(!health(Reading(quietTime: 15, unansweredProbes: 1), at: 15).isSilent)
    #expect(!health(Reading(quietTime: 5, unansweredProbes: 4, answerTime: 6), at: 5).isSilent)
  }

  @Test func timeSpentIdleIsNoSilence() {
    #expect(!health(Reading(quietTime: 60.7, retransmissions: 2), since: 60, at: 60.7).isSilent)
  }

  @Test func trustNeedsARecentSignOfLifeAndNothingOverdue() {
    #expect(health(Reading(quietTime: 0.9), at: 15).isTrusted(at: 15))
    #expect(!health(Reading(quietTime: 1.5, unansweredProbes: 1), at: 1.5).isTrusted(at: 1.5))
    #expect(!health(Reading(quietTime: 0.5, retransmissions: 1), at: 0.5).isTrusted(at: 0.5))
    #expect(!ConnectionHealth(connectedAt: 0).isTrusted(at: 5))
  }

  @Test func aPacketFromBeforeASleepIsNoSignOfLife() {
    #expect(!health(Reading(quietTime: 0.2), since: 3600, at: 3600.01).isTrusted(at: 3600.01))
  }

  @Test(
    arguments: [
      ("Using Stream ID: 41 (easy handle 0x1)\n", .openedStream(41)),
      ("[HTTP/2] [7] OPENED stream for https://a/\n", .openedStream(7)),
      ("recveived GOAWAY, error=0, last_stream=1999\n", .goAway(lastStream: 1999)),
      ("received GOAWAY, error=11, last_stream=0\n", .goAway(lastStream: 0)),
      ("Connection died, retrying a fresh connect\n", .leftConnection),
      ("Issue another request to this URL: 'https://a/'\n", .leftConnection),
      ("[HTTP/2] [7] [x: ] OPENED stream]\n", nil), ("h2h3 [x: received GOAWAY, error=0, last_stream=1]\n", nil),
      ("got a GOAWAY, error=0, last_stream=1\n", nil), ("received GOAWAY, error=0, last_stream=-1\n", nil),
      ("Using Stream ID: 99999999999999999999999\n", nil), ("", nil),
    ] as [(String, CurlTrace?)])
  func onlyLibcurlsExactWordsProveAnything(line: String, meaning: CurlTrace?) {
    #expect(line.withBytes(CurlTrace.init) == meaning)
  }

  private static let lookupHung: TransactionFacts = TransactionFacts(beganLookup: true)
  private static let connected: TransactionFacts = TransactionFacts(beganConnecting: true, endedConnecting: true)

  @Test(
    arguments: [
      ([], NSURLErrorNetworkConnectionLost, false), ([], NSURLErrorCannotConnectToHost, false),
      ([TransactionFacts()], NSURLErrorNetworkConnectionLost, false), ([TransactionFacts()], NSURLErrorTimedOut, false),
      ([TransactionFacts()], NSURLErrorCancelled, false), ([connected], NSURLErrorNetworkConnectionLost, false),
      ([TransactionFacts()], NSURLErrorNotConnectedToInternet, true),
      ([TransactionFacts()], NSURLErrorCannotFindHost, true), ([lookupHung], NSURLErrorCancelled, true),
      ([TransactionFacts(beganConnecting: true)], NSURLErrorTimedOut, true),
      ([TransactionFacts(beganRequest: true)], NSURLErrorNotConnectedToInternet, false),
      ([TransactionFacts(sentBytes: 1)], NSURLErrorCannotConnectToHost, false),
      ([TransactionFacts(beganRequest: true), lookupHung], NSURLErrorCannotFindHost, false),
      ([TransactionFacts(), lookupHung], NSURLErrorCannotFindHost, false),
      ([lookupHung, lookupHung], NSURLErrorTimedOut, true),
    ] as [([TransactionFacts], Int, Bool)])
  func urlSessionNeedsPositiveProofOfNotSent(transactions: [TransactionFacts], code: Int, isProved: Bool) {
    #expect(
      TransactionFacts.proveUnsent(transactions, error: NSError(domain: NSURLErrorDomain, code: code)) == isProved)
  }

  @Test func aSessionIsSuspectAfterALongWaitALongRestOrALostConnection() throws {
    let origin = try AbsoluteURL("https://a.example/").origin
    let other = try AbsoluteURL("https://b.example/").origin
    var health = SessionHealth()
    func isSuspect(at now: Double, isFragile: Bool = false, isOffline: Bool = false) -> Bool {
      health.isSuspect(for: origin, isFragile: isFragile, isOffline: isOffline, at: now)
    }
    #expect(!isSuspect(at: 0, isFragile: true, isOffline: true))
    health.requestBegan(to: origin, at: 0)
    #expect(!isSuspect(at: 2))
    #expect(isSuspect(at: 4))
    #expect(!health.isSuspect(for: other, isFragile: true, isOffline: false, at: 4))
    health.heard(from: origin, at: 5)
    health.requestEnded(to: origin, failure: nil, at: 5)
    #expect(!isSuspect(at: 10, isFragile: true))
    #expect(isSuspect(at: 10, isFragile: true, isOffline: true))
    #expect(!isSuspect(at: 60))
    #expect(isSuspect(at: 60, isFragile: true))
    health.requestBegan(to: origin, at: 60)
    health.requestEnded(to: origin, failure: .cancelled, at: 60.1)
    #expect(!isSuspect(at: 61))
    for start in [61.0, 63] {
      health.requestBegan(to: origin, at: start)
      health.requestEnded(to: origin, failure: .cancelled, at: start + 2)
    }
    #expect(isSuspect(at: 65))
    health.heard(from: origin, at: 65)
    #expect(!isSuspect(at: 65))
    health.requestBegan(to: origin, at: 65)
    health.requestEnded(to: origin, failure: .connectionLost, at: 65.1)
    #expect(isSuspect(at: 66))
  }
}
