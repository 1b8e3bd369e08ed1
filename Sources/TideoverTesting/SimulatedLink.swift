import Foundation
import Tideover
import TideoverSupport

/// A phone's link to the network, in front of any transport: it can be slow, go silent or change its address.
///
/// It reacts to each fault as the Linux transport does to the real one, on a manual clock. A ``Harness`` has one already.
///
/// ```swift
/// let handle = queue.submit(Request<Data>.get("/feed"))
/// harness.link.silenceConnections()
/// await harness.advance(by: .seconds(3))  // The read has started again, on a new connection.
/// ```
public final class SimulatedLink: Transport {
  private struct State {
    var bytesPerSecond: Int?
    var crossings: [ObjectIdentifier: Crossing] = [:]
  }

  /// About how long a silent connection takes to be found on a real network.
  private static let timeToFindSilence: Duration = .milliseconds(2400)
  /// How often a slow link delivers.
  private static let stepsPerSecond: Int = 4

  private let transport: any Transport
  private let clock: ManualClock
  private let state: Locked<State> = Locked(State())

  /// Makes a link with no faults.
  ///
  /// - Parameters:
  ///   - transport: What carries the requests that get through.
  ///   - clock: The recovery center's clock.
  public init(to transport: any Transport, clock: ManualClock) {
    self.transport = transport
    self.clock = clock
  }

  /// How fast each request's body goes up and each reply's body comes down. With nil, the default, they take no time.
  ///
  /// Live connections are not slowed.
  public var bytesPerSecond: Int? {
    get { state.withLock { $0.bytesPerSecond } }
    set { state.withLock { $0.bytesPerSecond = newValue } }
  }

  /// Makes the connections of the requests now in flight go silent, as when a NAT forgets them. New ones work.
  ///
  /// Repeatable commands start again after about two seconds. Other writes wait for ``restoreConnections()``, or time
  /// out as `unknown`. A live connection that is open waits for its idle timeout.
  public func silenceConnections() {
    for crossing in crossings {
      crossing.silence()
      guard crossing.restartRule == .onSuspicion else { continue }
      crossing.cut(with: .wentSilent(stage: .sent), after: Self.timeToFindSilence, on: clock)
    }
  }

  /// Lets silent connections work again, as at the end of a tunnel. The replies that they were holding arrive.
  public func restoreConnections() { for crossing in crossings { crossing.restore() } }

  /// Gives the device a new address. Repeatable commands in flight start again at once, and the connections of other
  /// writes go silent.
  public func changeAddress() {
    for crossing in crossings {
      if crossing.restartRule == .never {
        crossing.silence()
      } else {
        crossing.cut(with: .networkChanged(stage: .sent))
      }
    }
  }

  /// Carries a request to the transport and its reply back, through whatever faults there are.
  public func send(_ context: TransportContext) async throws -> HTTPResponse {
    guard !Task.isCancelled else { throw TransportError(.cancelled, stage: .notSent) }
    let crossing = Crossing(restartRule: context.restartRule)
    state.withLock { $0.crossings[ObjectIdentifier(crossing)] = crossing }
    defer { state.withLock { $0.crossings[ObjectIdentifier(crossing)] = nil } }
    return try await crossing.run(in: clock.tracker) { try await self.carry(context, by: crossing) }
  }

  /// Passes the change on. It ends no request by itself: only ``changeAddress()`` does.
  public func networkChanged(_ change: NetworkChange) { transport.networkChanged(change) }

  /// The system takes back every socket, as iOS does during a long sleep. Requests that start on waking are spared.
  func closeConnections(after sleep: () -> Void) {
    let openBeforeSleep = crossings
    sleep()
    for crossing in openBeforeSleep { crossing.cut(with: .lostReply) }
  }

  private var crossings: [Crossing] { state.withLock { Array($0.crossings.values) } }

  private func carry(_ context: TransportContext, by crossing: Crossing) async throws -> HTTPResponse {
    var inner = context
    if bytesPerSecond != nil, !context.isLive {
      try await move(context.request.body?.count ?? 0, of: context, by: crossing, progress: context.onUpload)
      // The body is passed on once it has crossed.
      inner.sink = nil
      inner.onUpload = nil
      if context.sink != nil { inner.maxBodyBytes = .max }
    }
    let response: HTTPResponse
    do { response = try await transport.send(inner) } catch {
      if (error as? TransportError)?.stage != .notSent { try await crossing.waitWhileSilent() }
      throw error
    }
    try await move(response.body.count, of: context, by: crossing, progress: nil)
    try await crossing.waitWhileSilent()
    return response
  }

  private func move(_ count: Int, of context: TransportContext, by crossing: Crossing, progress: ((Int) -> Void)?)
    async throws
  {
    var done = 0
    while done < count, let rate = bytesPerSecond {
      let step = min(max(rate / Self.stepsPerSecond, 1), count - done)
      let arrival = Gate()
      let time = rate > 0 ? Duration.seconds(step) / rate : .seconds(1)
      let alarm = clock.schedule(at: clock.now + time, arrival.open)
      defer { alarm.cancel() }
      try await arrival.wait()
      try await crossing.waitWhileSilent()
      guard rate > 0 else { continue }
      done += step
      progress?(done)
      context.supervisor?.moved(bytes: step)
    }
  }
}
