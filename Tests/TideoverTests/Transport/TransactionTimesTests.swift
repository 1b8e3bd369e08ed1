import Foundation
import Testing

@testable import Tideover

struct TransactionTimesTests {
  @Test func connectingIsCountedWithoutItsHandshake() {
    let dates = [0, 1, 1, 7, 3, 7].map(Date.init(timeIntervalSince1970:))
    let times = TransactionTimes(
      lookupStart: dates[0], lookupEnd: dates[1], connectStart: dates[2], connectEnd: dates[3], tlsStart: dates[4],
      tlsEnd: dates[5], protocolName: "h2", isReused: false)
    var metrics = TransportMetrics()
    times.complete(&metrics)
    #expect([metrics.dns, metrics.connect, metrics.tls] == [.seconds(1), .seconds(2), .seconds(4)])
    #expect(metrics.version == "HTTP/2")
  }
}
