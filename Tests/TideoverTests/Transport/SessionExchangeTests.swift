import Foundation
import Testing

@testable import Tideover

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

/// Plays URLSession's callbacks to an exchange, in the order that Apple documents: metrics come before completion.
struct SessionExchangeTests {
  private static let left: TransactionFacts = TransactionFacts(beganRequest: true)

  private func head(_ status: Int) throws -> HTTPURLResponse {
    let url = try #require(URL(string: "https://api.example/"))
    return try #require(HTTPURLResponse(url: url, statusCode: status, httpVersion: nil, headerFields: nil))
  }

  private func outcome(of callbacks: (SessionExchange) -> Void) async throws -> HTTPResponse {
    let context = TransportContext(request: HTTPRequest(.put, "https://api.example/"))
    let exchange = SessionExchange(context, maxHeaderBytes: 1000) {}
    return try await withCheckedThrowingContinuation { if exchange.begin($0) { callbacks(exchange) } }
  }

  @Test(
    arguments: [
      ([], false), ([left], false), ([left, left], true), ([TransactionFacts(sentBytes: 1), left], true),
      ([TransactionFacts(beganConnecting: true), left], false),
      ([TransactionFacts(beganRequest: true, status: 407), left], false),
    ] as [([TransactionFacts], Bool)])
  func anEarlierTryThatLeftMarksTheReply(transactions: [TransactionFacts], isMarked: Bool) async throws {
    let head = try head(409)
    let response = try await outcome { exchange in
      _ = exchange.receive(head: head)
      exchange.receive(transactions)
      exchange.complete(error: nil)
    }
    #expect(response.mayHaveBeenRepeated == isMarked)
  }

  @Test func aCancelledChallengeIsItsReplyAndStillShowsARepeat() async throws {
    let head = try head(401)
    let response = try await outcome { exchange in
      exchange.receive(wholeReply: head)
      exchange.receive([Self.left, Self.left])
      exchange.complete(error: URLError(.cancelled))
    }
    #expect(response.status == 401)
    #expect(response.mayHaveBeenRepeated)
  }

  @Test(arguments: [false, true])
  func aRefusedCertificateIsUnsentOnlyOnTheFirstTry(isRepeat: Bool) async throws {
    let error = await #expect(throws: TransportError.self) {
      try await outcome { exchange in
        _ = exchange.refuse(TransportError(.tls, stage: .notSent))
        exchange.receive((isRepeat ? [Self.left] : []) + [TransactionFacts(beganConnecting: true)])
        exchange.complete(error: URLError(.cancelled))
      }
    }
    #expect(error?.stage == (isRepeat ? .sent : .notSent))
  }
}
