import Foundation
import TestSupport
import TideoverSupport
import TideoverTesting

@testable import Tideover

/// The time that the world sees, sleep included.
final class WorldClock: RecoveryClock {
  private let time: Locked<Double> = Locked(0)

  var seconds: Double { time.current }
  var now: Duration { .seconds(seconds) }
  var date: Date { Date(timeIntervalSince1970: seconds) }

  func move(to seconds: Double) { time.withLock { $0 = max($0, seconds) } }

  /// Nothing in the simulation sets an alarm: the world asks the scheduler when to wake it.
  func schedule(at time: Duration, _ alarm: @escaping @Sendable () -> Void) -> Registration { Registration {} }
}

/// One request between leaving and its end.
final class Flight {
  let permit: AttemptPermit
  /// What the server made of it; nil is a stall.
  let result: Result<HTTPResponse, TransportError>?
  /// Whether its connection carries nothing.
  var isSilent: Bool = false
  /// Whether its bytes are crossing a slow link, so that no timeout may end it.
  var isMoving: Bool = false

  init(_ permit: AttemptPermit, result: Result<HTTPResponse, TransportError>?) {
    self.permit = permit
    self.result = result
  }
}

/// What a phone goes through: suspension, sleep, new addresses, silent connections and slow links.
extension World {
  private var flights: [(run: Run, flight: Flight)] {
    runs.keys.sorted().compactMap { id in runs[id].flatMap { run in run.flight.map { (run, $0) } } }
  }

  /// Most faults are aimed at a request in flight, since a moment chosen blindly would seldom find one.
  func causePhoneTrouble() throws {
    if chance(0.7) { server.faultsAhead += 1 } else { try strikePhone() }
  }

  func strikePhone() throws {
    switch Int(span(0...5)) {
    case 0: try suspend(for: span(1...300), losesConnections: false)
    case 1: try suspend(for: span(0.5...2) * Server.keyLifetime, losesConnections: true)
    case 2: try changeAddress()
    case 3: silenceConnections()
    default: server.isLinkSlow = !server.isLinkSlow && !isCalm
    }
  }

  /// Delivers a result over the slow link: 1.5 KB a second, for longer than the timeout.
  func trickle(_ run: Run, _ flight: Flight, seconds: Int) {
    flight.isMoving = true
    after(1) { [self] in
      guard run.flight === flight, !flight.isSilent else { return }
      try send(.attemptReported(run.record, serial: flight.permit.serial, .moved(bytes: 1500)))
      guard seconds <= 1, let result = flight.result else { return trickle(run, flight, seconds: seconds - 1) }
      count("slow link")
      try land(run, flight, result)
    }
  }

  private func suspend(for seconds: Double, losesConnections: Bool) throws {
    count(losesConnections ? "sleep" : "suspension")
    try send(.tick)
    let before = Set(prompts.keys)
    suspended += seconds
    clock.move(to: now + suspended)
    // The alarm and the sockets race, and either may be first.
    if chance(0.5) { try send(.tick) }
    for (run, flight) in flights where losesConnections { try land(run, flight, .failure(.lostReply)) }
    try send(.tick)
    let opened = Set(prompts.keys).subtracting(before)
    try check(!opened.contains { $0.hasPrefix("server") || $0.hasPrefix("offline") }, "a suspension raised \(opened)")
  }

  private func changeAddress() throws {
    for (run, flight) in flights {
      silence(flight)
      guard flight.permit.restartRule != .never else { continue }
      count("address change")
      let attempts = run.record.life.attemptCount
      try land(run, flight, .failure(.networkChanged(stage: .sent)))
      try check(run.record.life.attemptCount == attempts, "a restart of \(run.intent.name) was counted")
    }
    try send(.networkChanged(server.monitor))
  }

  private func silenceConnections() {
    for (run, flight) in flights {
      count("silence")
      silence(flight)
      if flight.permit.restartRule == .onSuspicion {
        after(2.4) { [self] in try land(run, flight, .failure(.wentSilent(stage: .sent))) }
      } else if let result = flight.result, chance(0.5) {
        // The path returns.
        after(span(0...6)) { [self] in try land(run, flight, result) }
      }
    }
  }

  private func silence(_ flight: Flight) {
    flight.isSilent = true
    flight.isMoving = false
  }
}
