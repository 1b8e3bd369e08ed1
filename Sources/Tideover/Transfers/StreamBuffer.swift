import Foundation
import TideoverSupport

/// Holds the pieces that a stream's reader has not taken yet, and pauses the transport when there are enough.
final class StreamBuffer: CommandStage, StageMaker, BodySink {
  private struct State {
    var pieces: [Data] = []
    var heldBytes: Int = 0
    var totalBytes: Int = 0
    var result: Result<Void, any Error>?
    var resume: (@Sendable () -> Void)?
    var arrival: Promise<Void>?
    /// The attempt in flight.
    var attempt: (any StageAttempt)?
  }

  /// Enough to keep a fast link busy while the reader works, and little for a phone to hold.
  private static let capacity: Int = 1 << 20

  let head: Promise<HTTPResponse> = Promise()

  private let state: Locked<State> = Locked(State())

  var position: Int { 300 }
  var sink: (any BodySink)? { self }
  var mayPause: Bool { true }
  var progress: TransferProgress {
    TransferProgress(isUpload: false, completedBytes: state.withLock { $0.totalBytes }, totalBytes: nil)
  }

  /// A stream is submitted once, so its buffer is its own stage.
  func makeStage(for command: any SubmittedCommand) -> (any CommandStage)? { self }

  func exchange(_ request: HTTPRequest, in attempt: any StageAttempt, send: (HTTPRequest) async throws -> HTTPResponse)
    async throws -> HTTPResponse
  {
    state.withLock { $0.attempt = attempt }
    defer { state.withLock { $0.attempt.take() } }
    return try await send(request)
  }

  func attemptEnded(_ report: any AttemptReport) -> RetryAdvice {
    head.result == nil ? .usual : .neverRepeat
  }

  func begin(_ response: HTTPResponse) throws -> Bool {
    // The reader must never be given the start of a second reply as more of the first.
    guard head.result == nil else {
      throw TransportError(.storage, stage: .replying, detail: "The stream had begun already.")
    }
    state.withLock { $0.attempt }?.streamOpened()
    head.resolve(.success(response))
    return true
  }

  func write(_ bytes: UnsafeRawBufferPointer) {
    guard !bytes.isEmpty else { return }
    change { state in
      state.pieces.append(Data(bytes))
      state.heldBytes += bytes.count
      state.totalBytes = state.totalBytes.addingUpToMax(bytes.count)
    }
  }

  func pauses(until resume: @escaping @Sendable () -> Void) -> Bool {
    state.withLock { state in
      if state.heldBytes >= Self.capacity { state.resume = resume }
      return state.heldBytes >= Self.capacity
    }
  }

  func end(_ result: Result<Void, any Error>) {
    change {
      $0.result = result
      $0.resume = nil
    }
    head.resolve(
      result.flatMap { .failure(CommandFailure(.middleware, detail: "A middleware answered without a body.")) })
  }

  func next() async throws -> Data? {
    while true {
      var resume: (@Sendable () -> Void)?
      let (piece, result, arrival) = state.withLock { state in
        let piece = state.pieces.isEmpty ? nil : state.pieces.removeFirst()
        state.heldBytes -= piece?.count ?? 0
        if state.heldBytes <= Self.capacity / 2 { swap(&resume, &state.resume) }
        if piece == nil, state.arrival == nil { state.arrival = Promise() }
        return (piece, state.result, state.arrival)
      }
      resume?()
      if let piece { return piece }
      if let result { return try result.map { nil }.get() }
      try await arrival?.value
    }
  }

  private func change(_ body: (inout State) -> Void) {
    let arrival = state.withLock { state in
      body(&state)
      defer { state.arrival = nil }
      return state.arrival
    }
    arrival?.resolve(.success(()))
  }
}
